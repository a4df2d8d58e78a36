import { type Deadline, isAppError, withRetries } from '@quarterdeck/base';
import { replyStatusOf } from '@quarterdeck/coordinator-client';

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
