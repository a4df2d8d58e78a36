import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitCommand, toCommand } from './command-line.js';

test.each([
  ['  gemini \t --acp ', ['gemini', '--acp']],
  [`"/My Apps/agent" --name='a b' ""`, ['/My Apps/agent', '--name=a b', '']],
  [String.raw`a\ b "c\"d" "e\f" 'g\h'`, ['a b', 'c"d', 'e\\f', 'g\\h']],
  ['echo $HOME; $(id) | *', ['echo', '$HOME;', '$(id)', '|', '*']],
])('splits %s', (line, words) => {
  expect(splitCommand(line)).toEqual(words);
});

test('gives back any words that were quoted in either way', () => {
  const single = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
  const double = (word: string): string => `"${word.replace(/["\\]/g, '\\$&')}"`;
  const words = fc.array(fc.string({ unit: fc.constantFrom(...'ab \n\\\'"$é') }));
  fc.assert(
    fc.property(words, fc.constantFrom(single, double), (given, quote) => {
      expect(splitCommand(given.map(quote).join(' '))).toEqual(given);
    }),
    { seed: 3 },
  );
});

test.each([
  ['agent "open', 'never closed'],
  ['agent \\', 'backslash'],
  ['""', 'no program'],
  ['KEY=1 agent', "profile's env"],
])('refuses %s', (line, cause) => {
  expect(() => toCommand(line)).toThrow(cause);
});
