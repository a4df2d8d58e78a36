import { isAppError, withRetries } from '@quarterdeck/base';
import type { FacadeCall } from '../define-tool.js';
import type { Sessions } from './sessions.js';

const RECONNECT_MS = 500;

/** Keeps a wait going until the call's deadline while the coordinator restarts, perhaps at another address. */
export function retryWhileUnavailable<T>(
  first: Sessions,
  { sessions, deadline, signal, progress }: FacadeCall,
  wait: (sessions: Sessions) => Promise<T>,
): Promise<T> {
  let hasFailed = false;
  return withRetries(async () => wait(hasFailed ? await sessions(signal) : first), {
    initialDelayMs: RECONNECT_MS,
    deadline,
    signal,
    retryError(error) {
      if (!isAppError(error, 'unavailable')) return false;
      hasFailed = true;
      progress({ message: 'The coordinator is unavailable. Waiting for it to come back.' });
      return true;
    },
  });
}
