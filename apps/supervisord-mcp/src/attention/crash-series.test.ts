import fc from 'fast-check';
import { expect, it } from 'vitest';
import { crashSeriesOf } from './crash-series.js';

const event = (kind, at, more = {}) => ({ kind, at, isCrash: kind === 'exited', ...more });

/** Runs of these lengths, each restarted at once. One under a second is a failed start. */
function runs(lengths, end = {}) {
  let at = 0;
  return lengths.flatMap((length) => [
    event('spawned', (at += 1)),
    ...(length >= 1 ? [event('success', at + 1)] : []),
    event('exited', (at += length), end),
  ]);
}

it.each([
  ['one crash', runs([5]), false],
  ['a failed start', runs([0.1]), true],
  ['two crashes close together', runs([5000, 5]), true],
  ['two kills', runs([5000, 5], { signal: 'SIGKILL' }), false],
  ['a slow loop', runs([200, 200, 200]), true],
  ['a crash long after a loop', runs([2, 2, 2, 30]), false],
  ['clean exits', runs([2, 2, 2], { isCrash: false }), undefined],
  ['a stop', [...runs([2, 2]), event('stopped', 9)], undefined],
  [
    'a start by hand',
    [...runs([0.1]), event('gave_up', 2), event('spawned', 3), event('success', 4)],
    undefined,
  ],
  ['a late start', [...runs([0.1]), event('spawned', 30), event('success', 31)], undefined],
])('after %s, persistence is %j', (_, events, isPersistent) => {
  expect(crashSeriesOf(events)?.isPersistent).toBe(isPersistent);
});

it('keeps one series, with one beginning, through any mix of failed starts and short runs', () => {
  const lengths = fc.array(fc.double({ min: 0.01, max: 9.9, noNaN: true }), { minLength: 2, maxLength: 30 });
  fc.assert(
    fc.property(lengths, (each) => {
      const events = runs(each);
      const from = runs(each.slice(0, 2)).length;
      for (let count = from; count <= events.length; count++)
        expect(crashSeriesOf(events.slice(0, count))).toMatchObject({
          isPersistent: true,
          since: 1 + each[0],
        });
    }),
    { seed: 1 },
  );
});
