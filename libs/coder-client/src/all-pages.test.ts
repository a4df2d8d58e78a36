import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allPages } from './all-pages.js';

test('finds every row once, also when one jumps to the front between pages', async () => {
  const sizes = [
    fc.integer({ min: 1, max: 40 }),
    fc.integer({ min: 2, max: 9 }),
    fc.nat(),
    fc.nat(5),
  ] as const;
  const property = fc.asyncProperty(...sizes, async (count, size, mover, when) => {
    const rows = Array.from({ length: count }, (_, id) => ({ id: `${id}` }));
    let reads = 0;
    const found = await allPages(async (offset) => {
      if (reads++ === when) rows.unshift(...rows.splice(mover % count, 1));
      return { rows: rows.slice(offset, offset + size), isLast: false };
    });
    expect(found.map(({ id }) => id).sort()).toEqual(rows.map(({ id }) => id).sort());
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('ends when a server ignores the offset', async () => {
  expect(await allPages(async () => ({ rows: [{ id: 'a' }], isLast: false }))).toEqual([{ id: 'a' }]);
});
