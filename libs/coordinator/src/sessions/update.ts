import type { Session } from '@quarterdeck/coordinator-protocol';
import type { Updateable } from 'kysely';
import { type Actor, controlled, findSession } from '../access.js';
import type { Engine, Limits } from '../engine.js';
import { HttpRefusal } from '../refusal.js';
import { requireRunner, type RunnerIdentity } from '../runners/known-runners.js';
import { deliverCallbacks } from '../runs/callbacks.js';
import { finishRun, type LockedRun, lockRun } from '../runs/finish.js';
import type { Schema, SessionRow } from '../store/schema.js';
import type { Step } from '../store/store.js';
import { sessionView } from '../store/views.js';

type Fields = Updateable<Schema['sessions']>;
type ProcessEnd = 'finished' | 'failed' | 'stopped';

export async function lockSession(
  step: Step,
  sessionId: string,
): Promise<{ session: SessionRow; run: LockedRun } | undefined> {
  await step.lockTreeOfSession(sessionId);
  const session = await findSession(step.trx, sessionId);
  const run = session && (await lockRun(step, session.last_run_id));
  return session && run && { session, run };
}

async function setFields(step: Step, sessionId: string, fields: Fields): Promise<Session> {
  const row = await step.trx
    .updateTable('sessions')
    // An update must set something.
    .set({ session_id: sessionId, ...fields })
    .where('session_id', '=', sessionId)
    .returningAll()
    .executeTakeFirst();
  if (!row) throw new HttpRefusal(404, 'Session not found');
  step.announce({ kind: 'session_updated', sessionId });
  return sessionView(row);
}

export function updateSession({ store }: Engine, sessionId: string, fields: Fields): Promise<Session> {
  return store.step((step) => setFields(step, sessionId, fields));
}

/** Notes where the conversation lives, so that a resume goes there. A late bind revives nothing. */
export function bindSession({ store }: Engine, sessionId: string, fields: Fields): Promise<Session> {
  return store.step(async (step) => {
    const { run } = (await lockSession(step, sessionId)) ?? {};
    return setFields(step, sessionId, run?.status === 'running' ? { ...fields, status: 'running' } : fields);
  });
}

/** For a session without a run whose process has gone. */
export async function closeSession(
  step: Step,
  limits: Limits,
  sessionId: string,
  status: ProcessEnd,
): Promise<void> {
  await setFields(step, sessionId, { status });
  await deliverCallbacks(step, limits, sessionId);
}

/** A runner's word that an agent's process has ended outside a turn. */
export function reportProcessEnd(
  { store, limits }: Engine,
  sessionId: string,
  runner: RunnerIdentity,
  status: ProcessEnd,
): Promise<void> {
  return store.step(async (step) => {
    await requireRunner(step.trx, runner);
    const locked = await lockSession(step, sessionId);
    if (!locked) throw new HttpRefusal(404, 'Session not found');
    const { session, run } = locked;
    // The next turn is on its way, and will start a process of its own.
    if (run.status === 'pending' || run.status === 'claimed') return;
    if (run.runner_id !== runner.runner_id)
      throw new HttpRefusal(409, 'This runner does not hold the session');
    if (run.status === 'stopping') {
      await finishRun(step, limits, run, {
        status: run.error ? 'failed' : 'stopped',
        error: run.error,
        reported: 'stopped',
      });
    } else if (run.completed_at !== null && (session.status === 'idle' || session.status === 'stopping')) {
      await closeSession(step, limits, sessionId, status);
    }
  });
}

/** Its children move up to its parent. A run that is still queued counts as stopped. */
export function deleteSession(
  { store, limits }: Engine,
  actor: Actor,
  sessionId: string,
): Promise<{ events_count: number; runs_count: number }> {
  return store.step(async (step) => {
    const { trx } = step;
    await step.lockTreeOfSession(sessionId);
    const session = controlled(actor, await findSession(trx, sessionId));
    const busy = new HttpRefusal(409, 'Stop session first');
    if (session.status === 'idle' || session.status === 'stopping') throw busy;
    const runs = await trx
      .selectFrom('runs')
      .select(['run_id', 'completed_at'])
      .where('session_id', '=', sessionId)
      .orderBy('seq', 'desc')
      .execute();
    const events = await trx
      .deleteFrom('events')
      .where('session_id', '=', sessionId)
      .executeTakeFirstOrThrow();
    for (const { run_id } of runs.filter((run) => run.completed_at === null)) {
      const run = await lockRun(step, run_id);
      if (run?.status !== 'pending') throw busy;
      await finishRun(step, limits, run, {
        status: 'stopped',
        error: 'The session was deleted before this run began.',
      });
    }
    await step.writeTogether(
      trx.deleteFrom('events').where('session_id', '=', sessionId),
      trx.deleteFrom('runs').where('session_id', '=', sessionId),
      trx.deleteFrom('callbacks').where('parent_session_id', '=', sessionId),
      trx.deleteFrom('sessions').where('session_id', '=', sessionId),
      trx
        .updateTable('sessions')
        .set({ parent_session_id: session.parent_session_id })
        .where('parent_session_id', '=', sessionId),
    );
    step.announce({ kind: 'session_deleted', sessionId, runs: runs.length });
    return { events_count: Number(events.numDeletedRows), runs_count: runs.length };
  });
}
