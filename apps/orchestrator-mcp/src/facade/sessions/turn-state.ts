import { listSome, type Redactor } from '@quarterdeck/base';
import type { Run, Session, SessionStatus } from '@quarterdeck/coordinator-protocol';

type SessionState = Pick<Session, 'session_id' | 'status'> & Partial<Session>;
/** A whole run, or the summary of it that a session carries. */
type RunState = Pick<Run, 'run_id' | 'status' | 'error'> & Partial<Run>;

/** A session as one of its runs shows it. */
export interface TurnState<Known extends SessionState = SessionState> {
  session: Known;
  /** Absent when the coordinator no longer lists it. */
  run: RunState | undefined;
  status: SessionStatus;
  /** Why it waits, what it is doing, or why it failed or was stopped. */
  reason?: string;
  /** This very call saw it at work a moment ago, so its check is of the files as they are. */
  hasJustEnded?: boolean;
}

export type SessionTurn = TurnState<Session>;

export const isUnderWay = (status: SessionStatus): boolean =>
  status === 'pending' || status === 'running' || status === 'stopping';

/** An idle session's turn is over, but its process is not. */
export const isLive = (status: SessionStatus): boolean => isUnderWay(status) || status === 'idle';

/** A process that is stopped or dies after its turn has still answered. */
export const hasCompleted = ({ run, status }: TurnState): boolean =>
  run ? run.status === 'completed' && !run.error : status === 'finished' || status === 'idle';

export const isOver = (turn: TurnState): boolean => hasCompleted(turn) || !isUnderWay(turn.status);

/** The children whose callbacks will give it another turn. While there are any, its answer is an interim one. */
export const awaitedBy = (turn: TurnState): string[] =>
  hasCompleted(turn) ? (turn.session.awaited_session_ids ?? []) : [];

/** Its turn is over, and no callback will start another. */
export const isFinal = (turn: TurnState): boolean => isOver(turn) && awaitedBy(turn).length === 0;

/**
 * A session's own status lags: it shows the earlier turn after a resume, `stopped` while a resumed
 * turn goes on, and `pending` after its run has expired. So the run decides.
 */
export function turnOf<Known extends SessionState>(
  session: Known,
  run: RunState | undefined,
  redactor: Redactor,
): TurnState<Known> {
  const turn = (status: SessionStatus, reason?: string): TurnState<Known> => ({
    session,
    run,
    status,
    reason,
  });
  // A runner's error or activity may quote a command or a program's output.
  const quote = (text: string, maxLength: number): string =>
    redactor.mask(text, { byShape: true, maxLength });
  switch (run?.status) {
    case undefined:
      return turn(session.status);
    case 'pending':
      return turn(
        'pending',
        run.waiting_reason ?? `No runner has claimed it yet${describeDemands(run, redactor)}.`,
      );
    case 'claimed':
      return turn('pending', run.waiting_reason ?? 'A runner is starting it.');
    case 'running':
      return turn('running', run.waiting_reason ?? (run.activity ? quote(run.activity, 500) : undefined));
    case 'stopping':
    case 'stopped':
      return turn(run.status, run.waiting_reason ?? (run.error ? quote(run.error, 2000) : undefined));
    case 'failed':
      return turn('failed', quote(run.error ?? 'The runner gave no reason.', 2000));
    case 'completed':
      // A late `completed` overwrites `failed`, but the error stays.
      if (run.error) return turn('failed', quote(run.error, 2000));
      return turn(
        session.status === 'pending' || session.status === 'running' ? 'finished' : session.status,
        describeAwaited(session.awaited_session_ids ?? []),
      );
  }
}

function describeAwaited(ids: string[]): string | undefined {
  if (ids.length === 0) return undefined;
  return `More is coming: it awaits a callback from ${listSome(ids, 5)}.`;
}

function describeDemands({ demands }: RunState, redactor: Redactor): string {
  const stated = Object.entries(demands ?? {})
    .filter(([, value]) => value?.length)
    .map(([name, value]) => `${name}=${String(value)}`);
  return stated.length > 0
    ? `; it needs one with ${redactor.mask(stated.join(' '), { maxLength: 500 })}`
    : '';
}
