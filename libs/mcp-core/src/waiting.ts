import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';

/** Sleeps, or rejects with the signal's own reason. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await delay(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

export interface PollOptions {
  /** Epoch milliseconds. */
  deadline: number;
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
    const left = deadline - Date.now();
    if (left <= 0) return { done: false, value };
    await sleep(Math.min(interval, left), signal);
  }
}

/**
 * A controller that also aborts with its parents, until `release` is called.
 * `AbortSignal.any` would do, but on Node 20 a long-lived parent keeps every signal made from it.
 */
export function linkedController(...parents: (AbortSignal | undefined)[]): {
  controller: AbortController;
  release: () => void;
} {
  const controller = new AbortController();
  // A call on 200 agents has as many waits, and Node would warn of a leak at the eleventh.
  setMaxListeners(0, controller.signal);
  const follow = (event: Event): void => controller.abort((event.target as AbortSignal).reason);
  for (const parent of parents) {
    if (parent?.aborted) controller.abort(parent.reason);
    else parent?.addEventListener('abort', follow);
  }
  return {
    controller,
    release: () => parents.forEach((parent) => parent?.removeEventListener('abort', follow)),
  };
}

/** Maps with at most `limit` calls under way, keeping the order. */
export async function mapConcurrently<T, R>(
  items: readonly T[],
  limit: number,
  work: (item: T, index: number) => Promise<R>,
): Promise<R[]> {
  const results = new Array<R>(items.length);
  const queue = items.entries();
  const drain = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await work(item, index);
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, drain));
  return results;
}

/** Waits for the work to settle, but no longer than `ms`. */
export async function waitAtMost(work: Promise<unknown>, ms: number): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([
    work.catch(() => undefined),
    new Promise((resolve) => (timer = setTimeout(resolve, ms))),
  ]);
  clearTimeout(timer);
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}

/** Stops waiting for work that takes no signal. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
