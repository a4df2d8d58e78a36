import { Deadline } from './deadline.js';
import { sleep } from './waiting.js';

interface RetryOptions<T> {
  /** By default there is no limit. */
  attempts?: number;
  initialDelayMs: number;
  /** The delay doubles up to this. By default it stays the same. */
  maxDelayMs?: number;
  /** A wait that would pass it is not begun. */
  deadline?: Deadline;
  signal?: AbortSignal;
  /** Judges an error: false to throw it, true to try again, or the least milliseconds to wait before that. */
  retryError: (error: unknown) => boolean | number;
  /** The same for a result, such as an HTTP 503. By default every result is final. */
  retryResult?: (result: T) => boolean | number;
}

/** Repeats work with exponential backoff and jitter, and ends with its last result or error. */
export async function withRetries<T>(work: () => Promise<T>, options: RetryOptions<T>): Promise<T> {
  const { attempts = Infinity, deadline = Deadline.NEVER, signal, retryError, retryResult } = options;
  const { initialDelayMs, maxDelayMs = initialDelayMs } = options;
  for (let attempt = 1; ; attempt++) {
    const waitAfter = (verdict: boolean | number): number | undefined => {
      if (verdict === false || attempt >= attempts) return undefined;
      const backoffMs = Math.min(initialDelayMs * 2 ** (attempt - 1), maxDelayMs);
      const ms = (verdict === true ? 0 : verdict) + backoffMs * (0.5 + Math.random() / 2);
      return ms < deadline.leftMs ? ms : undefined;
    };
    let waitMs: number | undefined;
    try {
      const result = await work();
      waitMs = waitAfter(retryResult?.(result) ?? false);
      if (waitMs === undefined) return result;
    } catch (error) {
      signal?.throwIfAborted();
      waitMs = waitAfter(retryError(error));
      if (waitMs === undefined) throw error;
    }
    await sleep(waitMs, signal);
  }
}
