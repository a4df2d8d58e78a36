import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import { EVENTS_PAGE_SIZE, type SessionEvent, type SessionResult } from '@quarterdeck/coordinator-protocol';
import type { TurnState } from './turn-state.js';

/**
 * The answer that this very turn gave. The result route knows only the newest of the whole session,
 * and refuses once the session has moved on; the events show which turn an answer belongs to.
 */
export async function resultOf(
  coordinator: CoordinatorClient,
  { session, run }: TurnState,
  signal: AbortSignal,
): Promise<SessionResult | undefined> {
  const newest = await coordinator.getResult(session.session_id, signal);
  if (newest && run?.type === 'start_session') return newest;

  const events = (await coordinator.listEvents(session.session_id, signal)) ?? [];
  const isWhole = events.length < EVENTS_PAGE_SIZE;
  const startedAt = run?.started_at;
  let start = -1;
  if (startedAt)
    start = events.findIndex(
      (event) => isStart(event) && Date.parse(event.timestamp) >= Date.parse(startedAt),
    );
  else if (isWhole) start = events.findLastIndex(isStart);
  if (start === -1) return newest;

  const later = events.slice(start + 1);
  const end = later.findIndex(isStart);
  if (end === -1 && !isWhole) return newest;
  const own = (end === -1 ? later : later.slice(0, end)).findLast((event) => event.event_type === 'result');
  return own && { result_text: own.result_text, result_data: own.result_data };
}

const isStart = (event: SessionEvent): boolean => event.event_type === 'run_start';
