import { setMaxListeners } from 'node:events';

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
  // The usual 0 for no limit makes Node 20's getMaxListeners throw, and with it undici's fetch.
  setMaxListeners(Infinity, controller.signal);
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
