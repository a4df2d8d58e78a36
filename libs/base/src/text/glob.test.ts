import fc from 'fast-check';
import { expect, it } from 'vitest';
import { matchesGlob } from './glob.js';

const textOf = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 8 });

it('agrees with the regular expression of a glob', () => {
  fc.assert(
    fc.property(textOf('ab*é🚀'), textOf('ab*?🚀'), (text, glob) => {
      const expression = new RegExp(`^${glob.replaceAll('?', '.').replaceAll('*', '.*')}$`, 'u');
      expect(matchesGlob(text, glob)).toBe(expression.test(text));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
