import fc from 'fast-check';
import { expect, it } from 'vitest';
import { foldGroups, Folding } from './fold.js';

const entry = (time, name, kind, exit_status = null) => ({
  first: time,
  last: time,
  name,
  kind,
  exit_status,
  count: 1,
  expected: kind === 'exited' ? exit_status === 0 : undefined,
});
const POOL = [0, 1, 2].map((number) => ({ name: `pool:p${number}`, group: 'pool' }));

function fold(events) {
  const folding = new Folding();
  for (const event of events) {
    if (event.kind === 'up') folding.cameUp(event.name);
    else folding.add({ ...event });
  }
  return foldGroups(folding.entries, POOL);
}
const told = (events) =>
  fold(events).map(({ first, name, kind, count }) => `${first} ${name} ${kind} ${count}`);
const run = (start, end, status, name = 'web') => [
  entry(start, name, 'started'),
  entry(start + 1, name, 'up'),
  entry(end, name, 'exited', status),
];

it('keeps the start of a long run apart from the loop that follows it', () => {
  expect(told([...run(0, 500, 1), ...run(501, 503, 1), ...run(504, 506, 1)])).toEqual([
    '0 web started 1',
    '500 web exited 3',
    '501 web started 2',
  ]);
});

it('does not date a crash by an unrelated one before it, but folds a clean loop of any pace', () => {
  expect(told([...run(0, 5, 1), ...run(6, 300, 1)])).toContain('300 web exited 1');
  expect(told([...run(0, 5, 0), ...run(6, 300, 0)])).toContain('5 web exited 2');
});

it('speaks for a group only where all its members did the same at once', () => {
  const exits = (times) => times.map((time, index) => entry(time, POOL[index].name, 'exited', 1));
  expect(told(exits([0, 1, 2]))).toEqual(['0 pool:* exited 3']);
  expect(told(exits([0, 1]))).toHaveLength(2);
  expect(told(exits([0, 1, 30]))).toHaveLength(3);
});

it('counts every event once, keeps the order, and covers each by an entry of its kind', () => {
  const step = fc.tuple(
    fc.constantFrom(0, 0, 1, 4, 90),
    fc.constantFrom('web', ...POOL.map(({ name }) => name)),
    fc.constantFrom('started', 'up', 'exited', 'exited', 'stopped', 'gave_up'),
    fc.nat(2),
  );
  fc.assert(
    fc.property(fc.array(step, { size: 'medium' }), (steps) => {
      let time = 0;
      const all = steps.map(([gap, name, kind, status]) =>
        entry((time += gap), name, kind, kind === 'exited' ? status : null),
      );
      const [entries, events] = [fold(all), all.filter(({ kind }) => kind !== 'up')];
      expect(entries.reduce((sum, { count }) => sum + count, 0)).toBe(events.length);
      expect(entries).toEqual(entries.toSorted((a, b) => a.first - b.first));
      for (const { name, kind, exit_status, first } of events) {
        const names = [name, name.replace(/:.*/, ':*')];
        const covers = (row) =>
          names.includes(row.name) &&
          row.kind === kind &&
          row.exit_status === exit_status &&
          row.first <= first &&
          first <= row.last;
        expect(entries.some(covers)).toBe(true);
      }
    }),
    { seed: 1 },
  );
});
