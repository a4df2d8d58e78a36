import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { anyRuleAllows, plainWords } from './commands.js';

const SEEDED = { seed: 3, numRuns: 500 };
const textOf = (...units: string[]): fc.Arbitrary<string> =>
  fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });

test.each([
  ['npm test', 'npm test', true],
  [' npm  test ', 'npm "test"\n', true],
  ['npm test', 'npm test -- --watch', false],
  ['npm test', 'npm testing', false],
  ['npm test *', 'npm test', true],
  ['npm test *', `npm test -- -t 'adds; twice' "größe.ts"`, true],
  ['npm test *', 'npm testing', false],
  ['npm test *', 'npm', false],
  ['npm test *', 'NODE_OPTIONS=x npm test', false],
  ['npm test *', 'npm test "$HOME"', false],
  ['npm test *', "npm test 'open", false],
  ['npm test *', 'npm test *', false],
  ['make && make check', 'make && make check', true],
  ['make && make check', 'make && make check && id', false],
  ['make && make *', 'make && make check', false],
  ['*', 'id', false],
  ['', 'id', false],
])('without a parser, the rule `%s` and the command `%s`: %s', (rule, command, isAllowed) => {
  expect(anyRuleAllows([rule], command)).toBe(isAllowed);
});

test('no shell syntax counts as plain', () => {
  const syntax = fc.constantFrom(...';&|<>`$(){}[]*?~!#\\\n\r\0\u2028', '&&', '$(id)', '${X}');
  const plain = textOf(...'ab -=./');
  fc.assert(
    fc.property(
      fc.constantFrom('npm test', 'npm test *'),
      plain,
      syntax,
      plain,
      (rule, before, added, after) => {
        expect(anyRuleAllows([rule], `npm test${before}${added}${after}x`)).toBe(false);
      },
    ),
    SEEDED,
  );
});

test('a real shell reads the same words in whatever counts as plain', () => {
  const noisy = textOf(...`ab é'"'";$*\\=!`);
  const pieces = fc.oneof(
    noisy,
    textOf(...'ab =,é'),
    noisy.map((text) => `'${text}'`),
    noisy.map((text) => `"${text}"`),
  );
  const commands = fc.sample(
    fc.array(pieces, { maxLength: 3 }).map((parts) => `show ${parts.join('')}`),
    { ...SEEDED, numRuns: 3000 },
  );
  const accepted = commands.filter((command) => plainWords(command));
  const script = [`show() { printf '<%s>' show "$@"; echo; }`, ...accepted].join('\n');
  const expected = accepted.map((command) =>
    plainWords(command)
      ?.map((word) => `<${word}>`)
      .join(''),
  );
  expect(accepted.length).toBeGreaterThan(500);
  expect(execFileSync('sh', { input: script, encoding: 'utf8' }).trimEnd().split('\n')).toEqual(expected);
});
