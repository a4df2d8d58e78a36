import { sleep } from '../waiting.js';

export interface BreakerOptions {
  /** Failed calls in a row that open it. */
  threshold: number;
  /** How long it stays open before a trial call. */
  recoveryMs: number;
}

export interface Breaker {
  /**
   * Rejects with the code `CIRCUIT_OPEN` while open. `isOutage` judges what the work returned or
   * threw; anything else shows that the backend is alive.
   */
  run<T>(work: () => Promise<T>, isOutage: (result: PromiseSettledResult<T>) => boolean): Promise<T>;
}

async function settle<T>(work: () => Promise<T>): Promise<PromiseSettledResult<T>> {
  try {
    return { status: 'fulfilled', value: await work() };
  } catch (reason) {
    return { status: 'rejected', reason };
  }
}

function unwrap<T>(result: PromiseSettledResult<T>): T {
  if (result.status === 'rejected') throw result.reason;
  return result.value;
}

export async function createBreaker({ threshold, recoveryMs }: BreakerOptions): Promise<Breaker> {
  const { circuitBreaker, ConsecutiveBreaker, handleWhenResult, isBrokenCircuitError } =
    await import('cockatiel');
  const policy = circuitBreaker(
    handleWhenResult((judged) => (judged as { isOutage: boolean }).isOutage),
    { halfOpenAfter: recoveryMs, breaker: new ConsecutiveBreaker(threshold) },
  );
  return {
    async run(work, isOutage) {
      const { result } = await policy
        .execute(async () => {
          const result = await settle(work);
          return { result, isOutage: isOutage(result) };
        })
        .catch((error: unknown) => {
          throw isBrokenCircuitError(error)
            ? Object.assign(new Error('circuit open'), { code: 'CIRCUIT_OPEN' })
            : error;
        });
      return unwrap(result);
    },
  };
}

export interface RetryOptions<T> {
  attempts: number;
  initialDelayMs: number;
  maxDelayMs: number;
  /** Epoch ms. A wait that would pass it is not begun. */
  deadline: number;
  signal?: AbortSignal;
  /** False to stop; else true, or the milliseconds that the server asked us to wait. */
  shouldRetry: (result: PromiseSettledResult<T>) => boolean | number;
}

/** Exponential backoff with jitter. The loop is ours because cockatiel's own wait cannot be cancelled. */
export async function withRetries<T>(work: () => Promise<T>, options: RetryOptions<T>): Promise<T> {
  const { attempts, initialDelayMs, maxDelayMs, deadline, signal, shouldRetry } = options;
  let backoff: import('cockatiel').IBackoff<unknown> | undefined;
  for (let attempt = 1; ; attempt++) {
    const result = await settle(work);
    const verdict = attempt < attempts && shouldRetry(result);
    if (verdict === false) return unwrap(result);
    const { ExponentialBackoff } = await import('cockatiel');
    backoff = (
      backoff ?? new ExponentialBackoff({ initialDelay: initialDelayMs, maxDelay: maxDelayMs })
    ).next({});
    const waitMs = (verdict === true ? 0 : verdict) + backoff.duration;
    if (Date.now() + waitMs >= deadline) return unwrap(result);
    await sleep(waitMs, signal);
  }
}
