import type { Session, SessionWait } from '@quarterdeck/coordinator-protocol';
import type { Caller } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { sessionsById } from './read.js';

/**
 * The sessions in the order asked for, once any or all are at rest, or one has a request to answer.
 * One that does not exist is left out.
 */
export async function waitForSessions(
  deps: Dependencies,
  caller: Caller,
  { session_ids, mode, timeout_seconds, ignore_requests, through_callbacks }: SessionWait,
  signal: AbortSignal,
): Promise<Session[]> {
  const ids = [...new Set(session_ids)];
  const isAtRest = ({ status, awaited_session_ids }: Session): boolean =>
    !['pending', 'running', 'stopping'].includes(status) &&
    !(through_callbacks && awaited_session_ids?.length);
  const needsAnswer = ({ requests }: Session): boolean => !ignore_requests && Boolean(requests?.length);
  const sessions = await deps.store.feed.readUntil(
    () => sessionsById(deps, caller, ids),
    (found) => found.every(isAtRest) || (mode === 'any' && found.some(isAtRest)) || found.some(needsAnswer),
    {
      timeoutMs: timeout_seconds * 1000,
      signal,
      wakeOn: (change) =>
        change.kind === 'request'
          ? !ignore_requests
          : (change.kind === 'session_updated' || change.kind === 'session_deleted') &&
            ids.includes(change.sessionId),
    },
  );
  return sessions.sort((a, b) => ids.indexOf(a.session_id) - ids.indexOf(b.session_id));
}
