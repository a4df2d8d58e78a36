import { linkedController, unlessAborted } from './signals.js';

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface TimeLimit {
  ms: number;
  /** Cancels the work earlier. */
  signal?: AbortSignal | (AbortSignal | undefined)[];
}

/**
 * Runs work with a signal that aborts when the time is up or the caller cancels. It rejects at that moment,
 * with the error of `onTimeout` or the signal's reason, even if the work is slow to notice.
 *
 * @example
 * await withTimeLimit({ ms: 5000, signal, onTimeout: () => tooSlow('The daemon') }, (signal) => ping(signal));
 */
export async function withTimeLimit<T>(
  { ms, signal, onTimeout }: TimeLimit & { onTimeout: () => Error },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { controller, release } = linkedController(...[signal].flat());
  const timer = setTimeout(() => controller.abort(onTimeout()), Math.min(Math.ceil(ms), LONGEST_TIMER_MS));
  try {
    controller.signal.throwIfAborted();
    return await unlessAborted(work(controller.signal), controller.signal);
  } finally {
    clearTimeout(timer);
    release();
  }
}

/** The same where running out of time is no failure: the result is then undefined. */
export async function withinTime<T>(
  limit: TimeLimit,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T | undefined> {
  let timeout: Error | undefined;
  const onTimeout = (): Error => (timeout = new Error('The time is up.'));
  return withTimeLimit({ ...limit, onTimeout }, work).catch((error: unknown) => {
    if (!timeout) throw error;
    return undefined;
  });
}

/** Waits for the work to settle either way, but no longer than `ms`. */
export async function waitAtMost(work: Promise<unknown>, ms: number): Promise<void> {
  await withinTime({ ms }, () => work.catch(() => undefined));
}
