import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FORMATS, mergeText } from './merge.js';

const SAMPLES = {
  json: [
    '',
    '// note 1',
    '// note 1\n{\n\t"theme": "dark", // note 2\n\t"servers": {\n\t\t/* note 3 */\n\t\t"other": { "command": "x" }, // note 4\n\t},\n}\n',
    '{"servers": {"todo": {\n  // note 1\n  "url": "old", // note 2\n  "env": {"A": "b"} // note 3\n}}}',
    '{"servers": {"todo": {"command": "x" /* note 1 */, "url": "old" /* note 2 */}}}',
  ],
  toml: [
    '',
    '# note 1\nbig = 9007199254740993\ntext = """\n[servers.todo]\n"""\n\n[servers.other] # note 2\ncommand = "x"',
    '[servers."todo"] # note 1\nurl = "a#b" # note 2\nargs = [\n  "x", # note 3\n]\n# note 4\n\n[servers.todo.env]\nA = "b" # note 5\n',
  ],
};

describe.each(['json', 'toml'])('in %s', (format) => {
  const client = { format, section: 'servers' };

  test('any text arrives as it is, comments and other keys stay, and a second merge changes nothing', () => {
    const words = fc.array(fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom('C:\\a "b"', "#'\n")));
    const property = fc.property(fc.constantFrom(...SAMPLES[format]), words, (text, args) => {
      const entries = { todo: { command: 'node', args }, second: { command: 'node' } };
      const merged = mergeText(text, client, entries);
      const { servers: { todo: { url: _, ...todo } = {}, ...others } = {}, ...rest } =
        FORMATS[format].parse(text);
      expect(FORMATS[format].parse(merged)).toEqual({
        ...rest,
        servers: { ...others, ...entries, todo: { ...todo, ...entries.todo } },
      });
      expect(merged.match(/note \d/g)?.sort()).toEqual(text.match(/note \d/g)?.sort());
      expect(mergeText(merged, client, entries)).toBe(merged);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

test.each([
  ['json', '{\n"a": 1\n"b": 2}', 'line 3'],
  ['json', '[]', 'no object'],
  ['json', '{"servers": []}', 'servers is no object'],
  ['json', '{"servers": null}', 'servers is no object'],
  ['json', '{"servers": {}, "servers": {}}', 'cannot be edited safely'],
  ['toml', 'a = 1\nb = ', 'line 2'],
  ['toml', 'servers = { other = { command = "x" } }', 'cannot be edited safely'],
])('refuses the %s %j', (format, text, words) => {
  expect(() => mergeText(text, { format, section: 'servers' }, { todo: { command: 'node' } })).toThrow(words);
});
