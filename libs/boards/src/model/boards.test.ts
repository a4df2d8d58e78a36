import { expect, test } from 'vitest';
import { activityOf, partsOf } from './agent.js';
import { formatWhen, withLocalTimes } from './format.js';
import { conditionOf, healthOf, isMishap, isUp, stillHolds, wordFor } from './process.js';
import { matchesSearch } from './search.js';

test.each([
  [{ state: 'RUNNING' }, 'running', 'running'],
  [{ state: 'RUNNING', flapping: true }, 'flapping', 'unhealthy'],
  [{ state: 'RUNNING', probe: 'failed' }, 'unresponsive', 'unhealthy'],
  [{ state: 'EXITED', ending: 'killed' }, 'killed', 'unhealthy'],
  [{ state: 'EXITED', ending: 'finished' }, 'finished', 'stopped'],
  [{ state: 'STOPPED' }, 'stopped', 'stopped'],
])('a process with %j is %s', (process, condition, health) => {
  expect([conditionOf(process), healthOf(process)]).toEqual([condition, health]);
});

test.each([
  ['ok', { state: 'RUNNING', pid: 7 }, 11, true],
  ['ok', { state: 'RUNNING', pid: 8 }, 11, false],
  ['ok', { state: 'STOPPED', pid: null }, 11, false],
  ['ok', { state: 'STOPPED', pid: null }, 9, true],
  ['error', { state: 'FATAL', pid: null }, 11, true],
  ['error', { state: 'RUNNING', pid: 7 }, 11, true],
  ['error', { state: 'RUNNING', pid: 8 }, 11, false],
])('an %s about pid 7 at time 10, with %j read at %i, holds: %s', (status, now, readAt, holds) => {
  expect(stillHolds({ status, at: 10, process: { state: 'RUNNING', pid: 7 } }, now, readAt)).toBe(holds);
});

test('a crash loop counts as up between its runs, until it is stopped', () => {
  expect(['EXITED', 'STOPPED'].map((state) => isUp({ state, flapping: true }))).toEqual([true, false]);
});

test('a death by a signal is a mishap, and a stop by one is not', () => {
  const events = [
    { kind: 'exited', signal: 'SIGKILL', expected: false },
    { kind: 'stopped', signal: 'SIGTERM' },
  ];
  expect(events.map((event) => [wordFor(event), isMishap(event)])).toEqual([
    ['killed', true],
    ['stopped', false],
  ]);
});

test('an agent that needs attention is counted as nothing else', () => {
  const agents = [
    { status: 'busy', attention: 'stuck' },
    { status: 'busy' },
    { status: 'idle' },
    { status: 'deleting' },
  ];
  expect(agents.map(activityOf)).toEqual(['attention', 'working', 'idle', 'stopped']);
});

test('every word of a search must occur, taken literally', () => {
  const found = (search) => matchesSearch(search, ['shop:web', null, 'East']);
  expect(['', ' east WEB ', 'web west', 'w.b', 'null'].map(found)).toEqual([true, true, false, false, false]);
});

test("an instant in a server's sentence is shown in the reader's time", () => {
  const time = '2099-03-01T07:07:10.408Z';
  expect(withLocalTimes(`Since ${time}, not 2099-99-99T1Z.`)).toBe(
    `Since ${formatWhen(time)}, not 2099-99-99T1Z.`,
  );
});

test("a message's words are told from its calls, and a result keeps its lines", () => {
  expect(partsOf('See [call a] b.\n[call run] {"x":1}\nThen.\n[error of run] one\ntwo')).toEqual([
    { text: 'See [call a] b.\n' },
    { label: 'call run', text: '{"x":1}' },
    { text: '\nThen.\n' },
    { label: 'error of run', text: 'one\ntwo' },
  ]);
});
