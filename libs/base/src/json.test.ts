import fc from 'fast-check';
import { expect, it } from 'vitest';
import { cutBelow, isDeeperThan, parseJson, readJson } from './json.js';

it('refuses exactly the values that are too deep, whatever their strings hold', () => {
  const text = fc.string({ unit: fc.constantFrom(...'[]{}"\\a') });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 6 },
      text,
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(text, tie('value'), { maxKeys: 2 }),
    ),
  }));
  const property = fc.property(value, fc.nat(4), (given, levels) => {
    expect(parseJson(JSON.stringify(given), levels)).toEqual(isDeeperThan(levels, given) ? undefined : given);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it.each([
  ['['.repeat(201) + ']'.repeat(201), 'too_deep', 'The body is nested more than 200 levels deep.'],
  ['{"a":'.repeat(1_000_000), 'too_deep', 'The body is nested more than 200 levels deep.'],
  ['{"a":"b', 'not_json', 'The body is not JSON.'],
])('names the cause of a refusal (%#)', (text, reason, message) => {
  expect(() => readJson(text, 'The body')).toThrow(
    expect.objectContaining({ code: 'invalid_input', reason, message }),
  );
});

it('cuts only the lists and objects that lie too deep', () => {
  expect(cutBelow(2, { a: [1, null, { b: 2 }, []], c: 'd' }, 'cut')).toEqual({
    a: [1, null, 'cut', 'cut'],
    c: 'd',
  });
});
