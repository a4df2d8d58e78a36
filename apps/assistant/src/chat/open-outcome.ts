import type { ErrorBody } from '@quarterdeck/base';

/** An outage is worth another try, unless the change was already on its way. So one that is not may have taken effect. */
export const leavesOutcomeOpen = ({ code, retryable }: ErrorBody): boolean =>
  (code === 'unavailable' || code === 'timeout') && !retryable;
