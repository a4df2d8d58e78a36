import fc from 'fast-check';
import { expect, it } from 'vitest';
import { eventPages } from './event-range.js';

const START = 1_800_000_000;
const lineAt = (second) =>
  `${new Date((START + second) * 1000).toISOString().slice(0, 19).replace('T', ' ')},000 INFO spawned: 'büro' with pid ${second + 1}\n`;

async function pidsSince(text, since) {
  const bytes = Buffer.from(text);
  let bytesRead = 0;
  const log = {
    size: async () => bytes.length,
    read: async (from, to) => ((bytesRead += to - from), bytes.subarray(from, to)),
  };
  const pids = [];
  for await (const events of eventPages(log, (time) => time < START + since))
    pids.push(...events.filter(({ time }) => time >= START + since).map(({ pid }) => pid));
  return { pids, bytesRead };
}

it('finds what a plain scan finds, among any amount of text without times', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(fc.oneof(fc.nat(200), fc.nat(300_000)), fc.constantFrom('x', 'é\n')), {
        maxLength: 20,
      }),
      fc.nat(20),
      async (fillers, since) => {
        const text = fillers
          .map(([bytes, filler], second) => `${lineAt(second)}${Buffer.alloc(bytes, filler)}\n`)
          .join('');
        expect((await pidsSince(text, since)).pids).toEqual(
          fillers.map((_, second) => second + 1).slice(since),
        );
      },
    ),
    { seed: 1, numRuns: 15 },
  ));

it('reads little more than the span', async () => {
  const { pids, bytesRead } = await pidsSince(
    Array.from({ length: 100_000 }, (_, second) => lineAt(second)).join(''),
    97_000,
  );
  expect(pids).toHaveLength(3000);
  expect(bytesRead).toBeLessThan(2 * 3000 * lineAt(99_999).length);
});
