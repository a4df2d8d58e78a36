import { getEventListeners, getMaxListeners } from 'node:events';
import { afterEach, expect, it, vi } from 'vitest';
import {
  Deadline,
  linkedController,
  pollUntil,
  sleep,
  untilAborted,
  waitAtMost,
  withinTime,
  withRetries,
  withTimeLimit,
} from '../index.js';

afterEach(() => void vi.useRealTimers());

const never = () => new Promise(() => undefined);
const onTimeout = () => new Error('too slow');

it('keeps a deadline when the clock steps back an hour, or forward two', () => {
  vi.useFakeTimers();
  const deadline = Deadline.in(1000);
  for (const hours of [-1, 2]) {
    vi.setSystemTime(Date.now() + hours * 3_600_000);
    expect(deadline.leftMs).toBe(1000);
  }
  vi.advanceTimersByTime(1000);
  expect([deadline.hasPassed, deadline.plus(1).hasPassed]).toEqual([true, false]);
});

it('polls until done, or gives the last reading at the deadline', async () => {
  let count = 0;
  const poll = (goal, ms) =>
    pollUntil(
      async () => ++count,
      (value) => value === goal,
      { deadline: Deadline.in(ms), intervalMs: 1 },
    );
  expect(await poll(3, 30_000)).toEqual({ done: true, value: 3 });
  expect(await poll(0, 0)).toEqual({ done: false, value: 4 });
});

it('ends work that ignores its signal, and tells it why', async () => {
  let seen;
  await expect(withTimeLimit({ ms: 1, onTimeout }, (signal) => ((seen = signal), never()))).rejects.toThrow(
    'too slow',
  );
  expect(seen.reason.message).toBe('too slow');
  await untilAborted(seen);
});

it('passes on a cancellation, begins nothing after one, and leaves no listener', async () => {
  const controller = new AbortController();
  const { signal } = controller;
  expect(await withTimeLimit({ ms: Infinity, signal, onTimeout }, () => sleep(5).then(() => 'done'))).toBe(
    'done',
  );
  expect(getEventListeners(signal, 'abort')).toEqual([]);
  const waiting = withinTime({ ms: 30_000, signal }, (limited) => sleep(30_000, limited));
  controller.abort(new Error('cancelled'));
  await expect(waiting).rejects.toThrow('cancelled');
  const work = vi.fn();
  await expect(withinTime({ ms: 1, signal }, work)).rejects.toThrow('cancelled');
  expect(work).not.toHaveBeenCalled();
});

it('gives undefined where running out of time is no failure', async () => {
  expect(await withinTime({ ms: 1 }, never)).toBeUndefined();
  expect(await waitAtMost(Promise.reject(new Error()), 30_000)).toBeUndefined();
});

it.each([
  ['the attempts', { attempts: 3 }, 3],
  ['a final error', { retryError: ({ message }) => message !== '2' }, 2],
  ['a wait that would pass the deadline', { retryError: () => 60_000, deadline: Deadline.in(50_000) }, 1],
])('stops retrying at %s', async (_, options, tries) => {
  let count = 0;
  const fail = () => Promise.reject(new Error(String(++count)));
  await expect(withRetries(fail, { initialDelayMs: 1, retryError: () => true, ...options })).rejects.toThrow(
    String(tries),
  );
});

it('retries a result, and ends with the last', async () => {
  let count = 0;
  const options = { attempts: 3, initialDelayMs: 1, retryError: () => false, retryResult: () => true };
  expect(await withRetries(async () => ++count, options)).toBe(3);
});

it("lets a linked signal's limit on listeners be read, as undici's fetch does", () => {
  expect(getMaxListeners(linkedController().controller.signal)).toBe(Infinity);
});
