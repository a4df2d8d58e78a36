import { parseDotenv } from '@quarterdeck/base';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { valuesOf, withValues } from './dotenv-file.js';

const edit = (text, values) => withValues({ text, entries: parseDotenv(text, '.env') }, new Map(values));

test.each([
  ['A=old # why\nB=1', 'A=new # why\nB=1\n'],
  ["  export A = 'two\nlines'#why\n", '  export A=new #why\n'],
  ['A=1\n# between\nA=2\n', 'A=new\n# between\nA=new\n'],
  ['# A=1\nAB=2', '# A=1\nAB=2\nA=new\n'],
  ['B="x\nA=inside"\n', 'B="x\nA=inside"\nA=new\n'],
  ['', 'A=new\n'],
])('sets A in %j', (before, after) => {
  expect(edit(before, [['A', 'new']])).toBe(after);
});

test('any value reads back exactly, and the other variables keep theirs', () => {
  const value = fc.string({ unit: fc.constantFrom(...'\'"`$#\\\n\r\t =anré😀') });
  const line = fc.constantFrom(
    'A=',
    'A=x # c',
    "A='x'#c",
    'export A="x\ny"',
    'A= # c',
    '# c',
    '',
    "C='k # k'",
  );
  fc.assert(
    fc.property(fc.array(line), value, value, (lines, a, b) => {
      const before = lines.join('\n');
      const updates = [
        ['A', a],
        ['B', b],
      ];
      const expected = new Map([...valuesOf(parseDotenv(before, '.env')), ...updates]);
      expect(valuesOf(parseDotenv(edit(before, updates), '.env'))).toEqual(expected);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
