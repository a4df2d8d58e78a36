import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TurnWriter } from './turn-writer.js';

test('whichever writes fail, the last one leaves each item stored in its first place and its newest form', async () => {
  const steps = fc.array(
    fc.record({ id: fc.constantFrom(...'abcd'), fails: fc.boolean(), waits: fc.boolean() }),
  );
  const property = fc.asyncProperty(steps, async (all) => {
    const [stored, wanted] = [new Map(), new Map()];
    let isFailing = false;
    const write = async ({ items }) => {
      await Promise.resolve();
      if (isFailing) throw new Error('The database is down.');
      for (const [id, item] of items) stored.set(id, item);
    };
    const writer = new TurnWriter(write, () => {});
    for (const [version, { id, fails, waits }] of all.entries()) {
      isFailing = fails;
      wanted.set(id, { id, version });
      writer.put({ id, version });
      await (waits ? new Promise(setImmediate) : undefined);
    }
    isFailing = false;
    await writer.store();
    expect([...stored]).toEqual([...wanted]);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
