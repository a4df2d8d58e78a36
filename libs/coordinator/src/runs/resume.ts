import { AppError } from '@quarterdeck/base';
import { type Caller, findSession } from '../access.js';
import { sessionNotFound } from '../errors.js';
import type { Limits } from '../settings.js';
import { budgetOf, refuseIfReached, withLimits } from '../spending/limits.js';
import { type RunRow, TURN_PLACE } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { optionsAfter } from '../worktrees/options.js';
import { withAffinity } from './affinity.js';
import { promiseCallback } from './callbacks.js';
import type { Draft } from './draft.js';
import { hasNotExecuted, lockRun } from './finish.js';
import { isLimited, withNeeds } from './needs.js';
import { requireLevel } from './require-level.js';
import { recheckParent } from './start.js';
import { requestStop } from './stop.js';

type BusyRun = Pick<RunRow, 'run_id' | 'session_id' | 'status' | 'place' | 'seq'>;

/** Stores a session's next turn. Returns the id of the run that it found at work, if any. */
export async function resumeSession(
  tx: Transaction,
  limits: Limits,
  caller: Caller,
  { run, request, parent, scope }: Draft,
): Promise<string | undefined> {
  const { db, now } = tx;
  const { session_id, run_id } = run;
  await tx.lock(run.root_id);
  if (parent) await recheckParent(tx, caller, parent, run);
  const found = await findSession(db, session_id);
  if (found?.root_id !== run.root_id) throw sessionNotFound(session_id);
  // Not locked, as a claim would pass over a locked run.
  const busy = await db
    .selectFrom('runs')
    .select(['run_id', 'session_id', 'status', 'place', 'seq'])
    .where('run_id', '=', found.last_run_id)
    .where('completed_at', 'is', null)
    .executeTakeFirst();
  if (busy && request.if_busy === 'refuse') throw sessionBusy(busy);

  // The model and the effort stay with the run until the agent has accepted them.
  const options = {
    title: request.title ?? found.title,
    reference: request.reference ?? found.reference,
    ask: Number(request.ask ?? found.ask),
    limits: withLimits(found.limits, caller, request),
    worktree_options: await optionsAfter(db, found.worktree_options, request, parent),
  };
  const session = { ...found, ...options };
  await tx.writeTogether(
    db
      .updateTable('sessions')
      .set({
        ...options,
        scope,
        halted: 0,
        last_resumed_at: now,
        ...(busy ? {} : { status: 'pending', last_run_id: run_id }),
      })
      .where('session_id', '=', session_id),
  );
  const budget = await budgetOf(db, session);
  refuseIfReached(budget);

  const demands = withNeeds(withAffinity(run.demands, session), run, session, isLimited(budget));
  const interrupted = request.if_busy === 'interrupt' ? busy : undefined;
  await tx.writeTogether(
    db.insertInto('runs').values({
      ...run,
      demands,
      blocked: Number(busy !== undefined),
      busy_run_id: busy?.run_id,
      place: interrupted && (interrupted.place ?? interrupted.seq),
    }),
    promiseCallback(tx, run),
  );
  const gainsLimits = session.limits !== null && found.limits === null;
  if (gainsLimits || session.ask > found.ask)
    await requireLevel(tx, 2, session, { descendants: gainsLimits });
  if (session.worktree_options !== found.worktree_options)
    await requireLevel(tx, 3, session, { descendants: false });
  if (interrupted) await interrupt(tx, limits, interrupted, run_id);
  tx.announce({ kind: 'session_updated', sessionId: session_id });
  if (!busy) tx.announceWork(demands);
  return busy?.run_id;
}

const sessionBusy = ({ session_id, run_id, status }: BusyRun): AppError =>
  new AppError('conflict', `Session ${session_id} is still at work: its run ${run_id} is ${status}.`, {
    hint: 'Wait for it, or set if_busy to "queue" or "interrupt".',
    reason: 'session_busy',
    details: { run_id, status },
  });

/**
 * Makes way for a new run that shares the busy one's place in the queue. An earlier interruption that has
 * not begun makes way too. A message that never reached the agent goes along with the new one.
 */
async function interrupt(tx: Transaction, limits: Limits, busy: BusyRun, newRunId: string): Promise<void> {
  const ahead = await tx.db
    .selectFrom('runs')
    .select('run_id')
    .where('session_id', '=', busy.session_id)
    .where(TURN_PLACE, '=', busy.place ?? busy.seq)
    .where('completed_at', 'is', null)
    .where('run_id', '<>', newRunId)
    .orderBy('seq', 'desc')
    .execute();
  for (const { run_id } of ahead) {
    const run = await lockRun(tx, run_id);
    // A run that is being stopped for another cause keeps that cause.
    if (!run || (run.status === 'stopping' && run.interrupted_by === null)) continue;
    const { db } = tx;
    await tx.writeTogether(
      db.updateTable('runs').set({ interrupted_by: newRunId }).where('run_id', '=', run_id),
    );
    const reason = hasNotExecuted(run)
      ? `It was interrupted before it began. Its message goes to the agent with the new one, in run ${newRunId}.`
      : `It was interrupted by a new message, which is run ${newRunId}.`;
    await requestStop(tx, limits, { ...run, interrupted_by: newRunId }, { reason });
  }
}
