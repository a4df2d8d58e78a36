import { setTimeout as delay } from 'node:timers/promises';
import type { Deadline } from './deadline.js';

/** Sleeps, or rejects with the signal's own reason. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await delay(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

interface PollOptions {
  deadline: Deadline;
  signal?: AbortSignal;
  intervalMs?: number;
  /** When set, the interval grows by half each round, up to this. */
  maxIntervalMs?: number;
}

/** Reads until `isDone` or the deadline, and returns the last reading either way. */
export async function pollUntil<T>(
  read: () => Promise<T>,
  isDone: (value: T) => boolean,
  { deadline, signal, intervalMs = 25, maxIntervalMs = intervalMs }: PollOptions,
): Promise<{ done: boolean; value: T }> {
  for (let interval = intervalMs; ; interval = Math.min(interval * 1.5, maxIntervalMs)) {
    const value = await read();
    if (isDone(value)) return { done: true, value };
    if (deadline.hasPassed) return { done: false, value };
    await sleep(Math.min(interval, deadline.leftMs), signal);
  }
}
