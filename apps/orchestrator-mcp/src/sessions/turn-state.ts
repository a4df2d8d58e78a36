import type { Run, Session, SessionStatus } from '@quarterdeck/coordinator-client';
import { clip } from '@quarterdeck/mcp-core';

/** A session as its newest run shows it. */
export interface Turn {
  session: Session;
  /** Absent when the coordinator no longer lists it. */
  run: Run | undefined;
  status: SessionStatus;
  /** Why it waits, or why it failed. */
  reason?: string;
}

export const isUnderWay = (status: SessionStatus): boolean =>
  status === 'pending' || status === 'running' || status === 'stopping';

/**
 * A session's own status lags: it shows the earlier turn after a resume, `stopped` while a resumed
 * turn goes on, and `pending` after its run has expired. So the run decides.
 */
export function turnOf(session: Session, run: Run | undefined): Turn {
  const turn = (status: SessionStatus, reason?: string): Turn => ({ session, run, status, reason });
  switch (run?.status) {
    case undefined:
      return turn(session.status);
    case 'pending':
      return turn('pending', `No runner has claimed it yet${describeDemands(run)}.`);
    case 'claimed':
      return turn('pending', 'A runner is starting it.');
    case 'running':
    case 'stopping':
    case 'stopped':
      return turn(run.status);
    case 'failed':
      return turn('failed', clip(run.error ?? 'The runner gave no reason.', 2000));
    case 'completed':
      // A late `completed` overwrites `failed`, but the error stays.
      if (run.error) return turn('failed', clip(run.error, 2000));
      return turn(session.status === 'pending' || session.status === 'running' ? 'finished' : session.status);
  }
}

function describeDemands({ demands }: Run): string {
  const stated = Object.entries(demands ?? {})
    .filter(([, value]) => value?.length)
    .map(([name, value]) => `${name}=${String(value)}`);
  return stated.length > 0 ? `; it needs one with ${clip(stated.join(' '), 500)}` : '';
}
