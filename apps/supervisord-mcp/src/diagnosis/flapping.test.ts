import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { flappingNames } from './flapping.js';
import { historyOf } from './history.js';

const EPOCH = 1_800_000_000;
const web = (group, start, stop, now, state = 'RUNNING') => ({
  name: `${group}:web`,
  shortName: 'web',
  state,
  uptimeSeconds: state === 'RUNNING' ? now - start : null,
  times: { now: EPOCH + now, start: EPOCH + start, stop: stop === null ? 0 : EPOCH + stop },
});
const SPAWNED = "spawned: 'web' with pid 7";
const CRASHED = 'exited: web (exit status 7; not expected)';
const run = (start, end, how = CRASHED) => [
  [start, SPAWNED],
  [start + 1, 'success: web entered RUNNING state'],
  [end, how],
];
const LOOP = [...run(0, 3), ...run(4, 7), [8, SPAWNED]];
const BY_HAND = 'stopped: web (terminated by SIGTERM)';
const KILLED = 'exited: web (terminated by SIGKILL; not expected)';
const CLEAN = 'exited: web (exit status 0; expected)';
const RETRIES = [0, 2].flatMap((time) => [
  [time, SPAWNED],
  [time, CRASHED],
]);

async function flapping(processes, entries, zoneSeconds = 0) {
  const lines = entries.map(([time, message]) => {
    const stamp = new Date((EPOCH + time + zoneSeconds) * 1000).toISOString();
    return `${stamp.slice(0, 19).replace('T', ' ')},400 INFO ${message}`;
  });
  return [
    ...(await flappingNames(
      { supervisor: { batch: async () => [lines.join('\n')] }, ownLogFile: async () => undefined },
      processes,
    )),
  ];
}

it('flags the second exit in any time zone', () =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: -48, max: 56 }), async (quarters) => {
      expect(await flapping([web('a', 8, 7, 9)], LOOP, quarters * 900)).toEqual(['a:web']);
    }),
    { seed: 1, numRuns: 30 },
  ));

it.each([
  ['one awaiting its respawn', [web('a', 4, 7, 7, 'EXITED')], LOOP.slice(0, -1), ['a:web']],
  ['one beside a quiet namesake', [web('a', 8, 7, 9), web('b', 0, null, 9)], LOOP, ['a:web']],
  ['a single crash', [web('a', 4, 3, 5)], LOOP.slice(0, 4), []],
  ['one that has settled', [web('a', 8, 7, 60)], LOOP, []],
  ['start retries', [web('a', 4, 2, 6)], [...RETRIES, [4, SPAWNED]], []],
  ['restarts by hand', [web('a', 8, 7, 9)], [...run(0, 3, BY_HAND), ...run(4, 7, BY_HAND), [8, SPAWNED]], []],
  [
    'a loop that exits cleanly',
    [web('a', 12, 11, 13)],
    [...run(0, 3, CLEAN), ...run(4, 7, CLEAN), ...run(8, 11, CLEAN), [12, SPAWNED]],
    [],
  ],
  [
    'two crashes minutes apart',
    [web('a', 201, 200, 203)],
    [...run(0, 3), ...run(4, 200), [201, SPAWNED]],
    [],
  ],
  ['two kills', [web('a', 8, 7, 9)], [...run(0, 3, KILLED), ...run(4, 7, KILLED), [8, SPAWNED]], []],
  [
    'a slow crash loop',
    [web('a', 301, 300, 303)],
    [...run(0, 100), ...run(101, 200), ...run(201, 300), [301, SPAWNED]],
    ['a:web'],
  ],
  ['namesakes with a crash each', [web('a', 8, 7, 9), web('b', 4, 3, 9)], LOOP, []],
])('judges %s', async (_, processes, entries, expected) => {
  expect(await flapping(processes, entries)).toEqual(expected);
});

it('reads no log unless a process was respawned promptly and recently', async () => {
  const batch = vi.fn();
  await flappingNames({ supervisor: { batch } }, [
    web('a', 0, null, 9),
    web('b', 50, 7, 51),
    web('c', 8, 7, 5000),
  ]);
  expect(batch).not.toHaveBeenCalled();
});

it.each([
  [20, 1],
  [0, undefined],
])('with a namesake that ended %i s later, gives the status %s', (later, status) => {
  const all = [web('a', 0, 0, 30, 'FATAL'), web('b', 0, later, 30, 'FATAL')];
  const exit = (time, exitStatus) => ({ kind: 'exited', shortName: 'web', time: EPOCH + time, exitStatus });
  expect(historyOf(all[0], all, [exit(0.2, 1), exit(later + 0.3, 2)]).lastEnd?.exitStatus).toBe(status);
});
