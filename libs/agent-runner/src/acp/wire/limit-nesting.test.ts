import { cutBelow, MAX_VALUE_DEPTH } from '@quarterdeck/base';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { limitNesting } from './limit-nesting.js';

const LEFT_OUT = '[left out: nested more than 100 levels deep]';

test('only what is too deep is replaced, whatever the strings hold', () => {
  const text = fc.string({ unit: fc.constantFrom(...'[]{}"\\\né') });
  const message = fc.tuple(text, fc.integer({ min: 95, max: 105 })).map(([filler, depth]) => {
    let value: unknown = filler;
    for (let level = 0; level < depth; level++)
      value = level % 2 ? [value, filler] : { [filler]: value, z: [] };
    return value;
  });
  fc.assert(
    fc.property(message, (value) => {
      expect(limitNesting(JSON.stringify(value))).toBe(
        JSON.stringify(cutBelow(MAX_VALUE_DEPTH, value, LEFT_OUT)),
      );
    }),
    { seed: 3 },
  );
});

test('brackets that never close are dropped', () => {
  expect(limitNesting('['.repeat(1_000_000))).toBe(`${'['.repeat(100)}"${LEFT_OUT}"`);
});
