import { type Deadline, isAppError, withRetries } from '@quarterdeck/base';
import { replyStatusOf } from '@quarterdeck/coordinator-client';

/**
 * A request that always meets a 500 would otherwise hold its run for ever.
 * @limit The tries of a report that the coordinator answers with 500. Then the run fails.
 */
const MAX_SERVER_ERRORS = 20;

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  statuses.includes(replyStatusOf(error) ?? 0);

/** Whether another coordinator, or the same one later, may answer differently. */
export function isOutage(error: unknown): boolean {
  const status = replyStatusOf(error);
  if (status === undefined) return isAppError(error, 'unavailable', 'timeout');
  return status >= 500 || status === 429 || status === 408;
}

/** Whether the coordinator objects to the request itself, and not to our token or the state of its run. */
export function isRejected(error: unknown): boolean {
  const status = replyStatusOf(error) ?? 0;
  return status === 500 || (status >= 400 && !isOutage(error) && ![401, 403, 404, 409].includes(status));
}

/** `withRetries` at the pace that all of a runner's requests share. */
export function retryRequest<T>(
  request: () => Promise<T>,
  options: { retryError: (error: unknown) => boolean; signal: AbortSignal | undefined; deadline?: Deadline },
): Promise<T> {
  return withRetries(request, { initialDelayMs: 50, maxDelayMs: 2000, ...options });
}

interface Persistence {
  signal: AbortSignal;
  /** How many replies of 500 count as a refusal. */
  serverErrors?: number;
  /** By default a refused token counts as an outage, as it may be renewed. */
  awaitsToken?: boolean;
  onRetry?: () => void;
}

/** Repeats a request until the coordinator has taken it or refused it, through any outage. */
export function untilAnswered<T>(
  request: () => Promise<T>,
  { signal, serverErrors = MAX_SERVER_ERRORS, awaitsToken = true, onRetry }: Persistence,
): Promise<T> {
  const retryError = (error: unknown): boolean => {
    const mayPass = hasStatus(error, 500)
      ? --serverErrors > 0
      : isOutage(error) || (awaitsToken && isAppError(error, 'authentication'));
    if (mayPass) onRetry?.();
    return mayPass;
  };
  return retryRequest(request, { retryError, signal });
}
