import { getEventListeners } from 'node:events';
import { expect, it, vi } from 'vitest';
import { messageOf } from '../errors.js';
import { repeat } from './repeat.js';
import { untilAborted } from './signals.js';

it('goes on after failures, and tells of a lasting one once', async () => {
  const outcomes = ['down', 'down', 'locked', undefined, 'locked'];
  const heard: string[] = [];
  const loop = repeat({ everyMs: 1, onFailure: (error) => heard.push(messageOf(error)) }, async () => {
    const failure = outcomes.shift();
    if (failure) throw new Error(failure);
  });
  await vi.waitUntil(() => outcomes.length === 0, { timeout: 30_000 });
  await loop.stop();
  expect(heard).toEqual(['down', 'locked', 'locked']);
});

it('waits at a stop for the round under way, whose abort is no failure', async () => {
  const onFailure = vi.fn();
  let hasEnded = false;
  const loop = repeat({ everyMs: 60_000, onFailure }, async (signal) => {
    await untilAborted(signal);
    await new Promise(setImmediate);
    hasEnded = true;
    signal.throwIfAborted();
  });
  await loop.stop();
  expect(hasEnded).toBe(true);
  expect(onFailure).not.toHaveBeenCalled();
});

it('can wait first, and ends with a signal on which it leaves no listener', async () => {
  const controller = new AbortController();
  const round = vi.fn();
  repeat({ everyMs: 60_000, waitFirst: true, signal: controller.signal, onFailure: vi.fn() }, round);
  controller.abort();
  await vi.waitUntil(() => getEventListeners(controller.signal, 'abort').length === 0, { timeout: 30_000 });
  expect(round).not.toHaveBeenCalled();
});
