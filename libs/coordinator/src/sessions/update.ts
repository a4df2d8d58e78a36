import { AppError } from '@quarterdeck/base';
import type { Session } from '@quarterdeck/coordinator-protocol';
import type { Updateable } from 'kysely';
import { type Caller, findSession, isBelow, requireControl } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { sessionNotFound } from '../errors.js';
import { requireRunner, type RunnerIdentity } from '../runners/known-runners.js';
import { deliverCallbacks } from '../runs/callbacks.js';
import { finishRun, type LockedRun, lockRun } from '../runs/finish.js';
import { queueSandboxRemoval } from '../sandboxes/remove.js';
import type { Limits } from '../settings.js';
import { hasLimitFromAbove } from '../spending/limits.js';
import { addSpend, type Spend, treeSpend } from '../spending/spend.js';
import { fromJson, toJson } from '../store/documents.js';
import type { Schema, SessionRow } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { sessionView } from '../store/views.js';

type Fields = Updateable<Schema['sessions']>;
type ProcessEnd = 'finished' | 'failed' | 'stopped';

export async function lockSession(
  tx: Transaction,
  sessionId: string,
): Promise<{ session: SessionRow; run: LockedRun } | undefined> {
  await tx.lockTreeOfSession(sessionId);
  const session = await findSession(tx.db, sessionId);
  const run = session && (await lockRun(tx, session.last_run_id));
  return session && run && { session, run };
}

async function setFields(tx: Transaction, sessionId: string, fields: Fields): Promise<Session> {
  const row = await tx.db
    .updateTable('sessions')
    // An update must set something.
    .set({ session_id: sessionId, ...fields })
    .where('session_id', '=', sessionId)
    .returningAll()
    .executeTakeFirst();
  if (!row) throw sessionNotFound();
  tx.announce({ kind: 'session_updated', sessionId });
  return sessionView(row);
}

export function updateSession({ store }: Dependencies, sessionId: string, fields: Fields): Promise<Session> {
  return store.transaction((tx) => setFields(tx, sessionId, fields));
}

/** Notes where the conversation lives, so that a resume goes there. A late bind revives nothing. */
export function bindSession({ store }: Dependencies, sessionId: string, fields: Fields): Promise<Session> {
  return store.transaction(async (tx) => {
    const { run } = (await lockSession(tx, sessionId)) ?? {};
    return setFields(tx, sessionId, run?.status === 'running' ? { ...fields, status: 'running' } : fields);
  });
}

/** Ends a session that has no active run, once its idle process has gone. */
export async function closeSession(
  tx: Transaction,
  limits: Limits,
  sessionId: string,
  status: ProcessEnd,
): Promise<void> {
  await setFields(tx, sessionId, { status });
  await deliverCallbacks(tx, limits, sessionId);
}

/** Takes a runner's report that an agent's process has ended outside a turn. */
export function reportProcessEnd(
  { store, limits }: Dependencies,
  sessionId: string,
  runner: RunnerIdentity,
  status: ProcessEnd,
): Promise<void> {
  return store.transaction(async (tx) => {
    await requireRunner(tx.db, runner);
    const locked = await lockSession(tx, sessionId);
    if (!locked) throw sessionNotFound();
    const { session, run } = locked;
    // The next turn is on its way, and will start a process of its own.
    if (run.status === 'pending' || run.status === 'claimed') return;
    if (run.runner_id !== runner.runner_id)
      throw new AppError('conflict', 'This runner does not hold the session', {
        hint: 'Leave the session as it is.',
      });
    if (run.status === 'stopping') {
      await finishRun(tx, limits, run, {
        status: run.error ? 'failed' : 'stopped',
        error: run.error,
        reported: 'stopped',
      });
    } else if (run.completed_at !== null && (session.status === 'idle' || session.status === 'stopping')) {
      await closeSession(tx, limits, sessionId, status);
    }
  });
}

/** Deletes a session. Its children move up to its parent. A run that is still queued counts as stopped. */
export function deleteSession(
  { store, limits, isLocal }: Dependencies,
  caller: Caller,
  sessionId: string,
): Promise<{ events_count: number; runs_count: number }> {
  return store.transaction(async (tx) => {
    const { db } = tx;
    await tx.lockTreeOfSession(sessionId);
    const session = requireControl(caller, await findSession(db, sessionId));
    const busy = new AppError('conflict', 'Stop session first', { hint: 'Delete it once it has stopped.' });
    if (session.status === 'idle' || session.status === 'stopping') throw busy;
    await refuseLiftingLimit(tx, caller, session);
    const runs = await db
      .selectFrom('runs')
      .select(['run_id', 'completed_at'])
      .where('session_id', '=', sessionId)
      .orderBy('blocked', 'desc')
      .orderBy('seq', 'desc')
      .execute();
    const events = await db
      .deleteFrom('events')
      .where('session_id', '=', sessionId)
      .executeTakeFirstOrThrow();
    for (const { run_id } of runs.filter((run) => run.completed_at === null)) {
      const run = await lockRun(tx, run_id);
      if (run?.status !== 'pending') throw busy;
      await finishRun(tx, limits, run, {
        status: 'stopped',
        error: 'The session was deleted before this run began.',
      });
    }
    await chargeToParent(tx, session);
    await tx.writeTogether(
      db.deleteFrom('requests').where('session_id', '=', sessionId),
      db.deleteFrom('promised_callbacks').where('parent_session_id', '=', sessionId),
      db.deleteFrom('events').where('session_id', '=', sessionId),
      db.deleteFrom('runs').where('session_id', '=', sessionId),
      db.deleteFrom('callbacks').where('parent_session_id', '=', sessionId),
      db.deleteFrom('sessions').where('session_id', '=', sessionId),
      db
        .insertInto('deleted_sessions')
        .values({ session_id: sessionId, owner: session.owner })
        .onConflict((conflict) => conflict.doNothing()),
      db
        .updateTable('sessions')
        .set({ parent_session_id: session.parent_session_id })
        .where('parent_session_id', '=', sessionId),
    );
    await queueSandboxRemoval(tx, session, isLocal);
    tx.announce({ kind: 'session_deleted', sessionId, runs: runs.length });
    return { events_count: Number(events.numDeletedRows), runs_count: runs.length };
  });
}

/** A deleted session's limit no longer covers its descendants. */
async function refuseLiftingLimit({ db }: Transaction, caller: Caller, session: SessionRow): Promise<void> {
  if (!hasLimitFromAbove(caller, session)) return;
  if (!(await db.selectFrom('sessions').select('seq').where(isBelow(session)).limit(1).executeTakeFirst()))
    return;
  throw new AppError('forbidden', 'Somebody above you set a limit on this session and its descendants.', {
    hint: 'Delete its descendants first.',
    reason: 'limit_from_above',
  });
}

/** What a deleted session spent still counts against the limits above it. */
async function chargeToParent(tx: Transaction, session: SessionRow): Promise<void> {
  const parent = session.parent_session_id && (await findSession(tx.db, session.parent_session_id));
  if (!parent) return;
  const deleted_spend = toJson(addSpend(treeSpend(session, []), fromJson<Spend>(parent.deleted_spend)));
  await tx.writeTogether(
    tx.db.updateTable('sessions').set({ deleted_spend }).where('session_id', '=', parent.session_id),
  );
}
