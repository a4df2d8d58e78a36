import type { RunStatus, SessionStatus } from '@quarterdeck/coordinator-protocol';
import { type Caller, findSession, isBelow, maySee, requireControl } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { runNotFound } from '../errors.js';
import { cancelRequestsOf } from '../requests/close.js';
import type { Limits } from '../settings.js';
import { explain, type ReachedLimit } from '../spending/limits.js';
import type { SessionRow } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { finishRun, hasNotExecuted, type LockedRun, lockRun } from './finish.js';

export interface StopResult {
  session_id: string;
  status: SessionStatus | RunStatus;
  run_id?: string;
  message?: string;
  stopped_session_ids?: string[];
}

export function stopRun({ store, limits }: Dependencies, caller: Caller, runId: string): Promise<StopResult> {
  return store.transaction(async (tx) => {
    await tx.lockTreeOfRun(runId);
    const run = await lockRun(tx, runId);
    const session = run && (await findSession(tx.db, run.session_id));
    if (!session || !maySee(caller, session)) throw runNotFound();
    requireControl(caller, session);
    return requestStop(tx, limits, run);
  });
}

export function stopSession(
  { store, limits }: Dependencies,
  caller: Caller,
  sessionId: string,
  { descendants }: { descendants: boolean },
): Promise<StopResult> {
  return store.transaction(async (tx) => {
    await tx.lockTreeOfSession(sessionId);
    const session = requireControl(caller, await findSession(tx.db, sessionId));
    const below = descendants
      ? await tx.db.selectFrom('sessions').selectAll().where(isBelow(session)).orderBy('seq').execute()
      : [];
    // All are halted before any is stopped, or a child's callback would wake its parent again.
    const halted = descendants || hasProcessOrWork(session) ? [session, ...below] : [];
    if (halted.length > 0) {
      const ids = halted.map((each) => each.session_id);
      await tx.db.updateTable('sessions').set({ halted: 1 }).where('session_id', 'in', ids).execute();
    }
    // A session at rest no longer awaits its children, which ends a wait through callbacks.
    for (const { session_id, status } of halted)
      if (status === 'finished') tx.announce({ kind: 'session_updated', sessionId: session_id });
    const result = await stopOne(tx, limits, session);
    if (!descendants) return result;
    for (const descendant of below) await stopOne(tx, limits, descendant);
    return { ...result, stopped_session_ids: halted.filter(hasProcessOrWork).map((each) => each.session_id) };
  });
}

/** Stops every run that a used-up limit covers. Call it with the tree locked. */
export async function stopForLimit(tx: Transaction, limits: Limits, reached: ReachedLimit): Promise<void> {
  const { holder } = reached;
  const open = await tx.db
    .selectFrom('sessions')
    .innerJoin('runs', 'runs.session_id', 'sessions.session_id')
    .select('run_id')
    .where('sessions.root_id', '=', holder.root_id)
    .where((query) => query.or([query('path', '=', holder.path), isBelow(holder)]))
    .where('completed_at', 'is', null)
    .orderBy('blocked', 'desc')
    .orderBy('runs.seq')
    .execute();
  for (const { run_id } of open) {
    const run = await lockRun(tx, run_id);
    if (run) await requestStop(tx, limits, run, { reason: explain(reached) });
  }
}

const hasProcessOrWork = ({ status }: SessionRow): boolean =>
  status !== 'finished' && status !== 'failed' && status !== 'stopped';

async function stopOne(tx: Transaction, limits: Limits, session: SessionRow): Promise<StopResult> {
  const { session_id, status, runner_id } = session;
  if (!hasProcessOrWork(session)) return { session_id, status, message: `Session already ${status}` };
  // Queued runs are stopped first, so that none moves up to take the place of the active one.
  const open = await tx.db
    .selectFrom('runs')
    .select('run_id')
    .where('session_id', '=', session_id)
    .where('completed_at', 'is', null)
    .orderBy('blocked', 'desc')
    .orderBy('seq', 'desc')
    .execute();
  let result: StopResult | undefined;
  for (const { run_id } of open) {
    const run = await lockRun(tx, run_id);
    if (run) result = await requestStop(tx, limits, run);
  }
  if (result) return result;
  if (status === 'idle') await orderStop(tx, session_id, runner_id);
  return { session_id, status: 'stopping', message: 'The runner is told to end the idle process' };
}

interface StopCause {
  /** The run will fail with this error. */
  fault?: string;
  /** The run will end as stopped, with this as its error. */
  reason?: string;
}

/** Ends a run that is not executing, and asks the runner to end one that is. */
export async function requestStop(
  tx: Transaction,
  limits: Limits,
  run: LockedRun,
  { fault, reason }: StopCause = {},
): Promise<StopResult> {
  const { run_id, session_id, status } = run;
  if (run.completed_at !== null) return { run_id, session_id, status, message: `Run already ${status}` };
  if (hasNotExecuted(run)) {
    await finishRun(tx, limits, run, { status: 'stopped', error: reason });
    return { run_id, session_id, status: 'stopped', message: 'Run cancelled before execution' };
  }
  if (status !== 'stopping') {
    await tx.db
      .updateTable('runs')
      .set({ status: 'stopping', error: fault, stop_reason: reason })
      .where('run_id', '=', run_id)
      .execute();
    if (run.tree_has_requests) await cancelRequestsOf(tx, run);
    await orderStop(tx, session_id, run.runner_id);
  }
  return { run_id, session_id, status: 'stopping' };
}

async function orderStop(tx: Transaction, sessionId: string, runnerId: string | null): Promise<void> {
  await tx.db
    .updateTable('sessions')
    .set({ status: 'stopping', runner_id: runnerId, stop_sent_at: null, stop_requested_at: tx.now })
    .where('session_id', '=', sessionId)
    .execute();
  tx.announce({ kind: 'session_updated', sessionId });
  if (runnerId !== null) tx.announce({ kind: 'command', runnerId });
}
