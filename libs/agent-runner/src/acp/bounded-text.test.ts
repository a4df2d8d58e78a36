import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BoundedText } from './bounded-text.js';

const SECRET = 'correct-horse-battery';

test('a text that fits a report is kept whole', () => {
  const text = new BoundedText(() => 'never masked');
  for (let part = 0; part < 3; part++) text.append('x'.repeat(1_000_000));
  expect([text.isCut, text.toString().length]).toEqual([false, 3_000_000]);
});

test('a longer one keeps both ends, and no cut leaves a part of a secret', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 0, max: 30 }),
      fc.integer({ min: 50_000, max: 5_000_000 }),
      (shift, size) => {
        const all = `BEGIN${'.'.repeat(shift)}${`${SECRET} `.repeat(200_000)}END`;
        const text = new BoundedText((each) => each.replaceAll(SECRET, '#'.repeat(SECRET.length)));
        for (let at = 0; at < all.length; at += size) text.append(all.slice(at, at + size));
        const shape = text.toString().replace(/[#. ]+/g, ' ');
        expect(shape).toMatch(
          new RegExp(`^BEGIN \\n\\[the middle of ${all.length} characters is left out]\\n END$`),
        );
      },
    ),
    { seed: 5, numRuns: 10 },
  );
});
