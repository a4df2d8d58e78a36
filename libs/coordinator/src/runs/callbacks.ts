import { newId } from '@quarterdeck/coordinator-protocol';
import type { Compilable, Insertable } from 'kysely';
import { findSession } from '../access.js';
import { insertEvents } from '../sessions/events.js';
import type { Limits } from '../settings.js';
import { budgetOf, explain } from '../spending/limits.js';
import { fromJson, toJson } from '../store/documents.js';
import type { RunRow, Schema } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { withAffinity } from './affinity.js';
import { callbackPrompt, type ChildOutcome, childOutcome, type RunEnd } from './callback-prompt.js';
import { isLimited, withNeeds } from './needs.js';

/** The write that notes a parent's wish for a callback, if a new run has one. */
export function promiseCallback({ db }: Transaction, run: Insertable<Schema['runs']>): Compilable | false {
  const { run_id, session_id, parent_session_id, callback_root_id } = run;
  if (!parent_session_id || !callback_root_id) return false;
  return db.insertInto('promised_callbacks').values({
    child_run_id: run_id,
    ending_run_id: run_id,
    session_id,
    parent_session_id,
    parent_root_id: callback_root_id,
  });
}

/** Stores a child's outcome for each parent that was promised it, and resumes one that is at rest. */
export async function callBack(tx: Transaction, limits: Limits, run: RunRow, end: RunEnd): Promise<void> {
  const { db } = tx;
  // Only an interruption can owe a callback that it did not ask for.
  if (run.callback_root_id === null && run.place === null) return;
  if (end.status !== 'completed' && (await passPromisesOn(tx, run))) return;
  const promises = await db
    .updateTable('promised_callbacks')
    .set({ ending_run_id: null })
    .where('ending_run_id', '=', run.run_id)
    .returningAll()
    .execute();
  const outcome = JSON.stringify(childOutcome(run.session_id, end));
  for (const { child_run_id, parent_session_id, parent_root_id } of promises) {
    // An operator can have one tree resume a session of another. Should two do so at once, one transaction is repeated.
    if (parent_root_id !== run.root_id) await tx.lock(parent_root_id);
    if ((await findSession(db, parent_session_id))?.root_id !== parent_root_id) {
      await tx.writeTogether(db.deleteFrom('promised_callbacks').where('child_run_id', '=', child_run_id));
      continue;
    }
    await tx.writeTogether(db.insertInto('callbacks').values({ child_run_id, parent_session_id, outcome }));
    await deliverCallbacks(tx, limits, parent_session_id);
  }
}

/** An interrupted child is still at work, so its parent hears of the run that took over. False if none does. */
async function passPromisesOn(tx: Transaction, { run_id, interrupted_by }: RunRow): Promise<boolean> {
  const { db } = tx;
  if (interrupted_by === null) return false;
  const heir = await db
    .selectFrom('runs')
    .select(['parent_session_id', 'execution_mode'])
    .where('run_id', '=', interrupted_by)
    .where('completed_at', 'is', null)
    .executeTakeFirst();
  if (!heir) return false;
  const owed = db.deleteFrom('promised_callbacks').where('ending_run_id', '=', run_id);
  const toldAnyway = db
    .selectFrom('promised_callbacks')
    .select('parent_session_id')
    .where('ending_run_id', '=', interrupted_by);
  await tx.writeTogether(
    owed.where('parent_session_id', 'in', toldAnyway),
    // A parent that waits for the new run gets its answer directly.
    heir.execution_mode === 'sync' && owed.where('parent_session_id', '=', heir.parent_session_id),
    db
      .updateTable('promised_callbacks')
      .set({ ending_run_id: interrupted_by })
      .where('ending_run_id', '=', run_id),
  );
  return true;
}

/**
 * Puts all held outcomes into one resume. A session that is busy, failed or stopped keeps them for later.
 * Under a used-up limit the resume is stopped from the start, so that the session shows why it does not go on.
 * Its prompt is then sent along with the next turn.
 */
export async function deliverCallbacks(tx: Transaction, limits: Limits, sessionId: string): Promise<void> {
  const { db, now } = tx;
  const session = await findSession(db, sessionId);
  if (!session || session.halted || (session.status !== 'finished' && session.status !== 'idle')) return;
  const run_id = newId('run');
  const held = await db
    .updateTable('callbacks')
    .set({ resume_run_id: run_id })
    .where('parent_session_id', '=', sessionId)
    .where('resume_run_id', 'is', null)
    .returning(['seq', 'outcome'])
    .execute();
  if (held.length === 0) return;
  const outcomes = held.sort((a, b) => a.seq - b.seq).map(({ outcome }) => fromJson<ChildOutcome>(outcome));
  const last = await db
    .selectFrom('runs')
    .select(['blueprint', 'demands', 'timeout_ms', 'depth', 'own_warnings', 'traceparent'])
    .where('run_id', '=', session.last_run_id)
    .executeTakeFirstOrThrow();
  const budget = await budgetOf(db, session);
  const demands = withNeeds(withAffinity(last.demands, session), last, session, isLimited(budget));
  const error = budget.reached && explain(budget.reached);
  const status = error ? 'stopped' : 'pending';
  await tx.writeTogether(
    db.insertInto('runs').values({
      run_id,
      session_id: sessionId,
      owner: session.owner,
      root_id: session.root_id,
      type: 'resume_session',
      status,
      depth: last.depth,
      agent_name: session.agent_name,
      parameters: JSON.stringify({ prompt: callbackPrompt(outcomes) }),
      project_dir: session.project_dir,
      execution_mode: 'sync',
      demands,
      scope: session.scope,
      // The resume takes the last turn's copy, so that no edit of a file can keep an outcome from its parent.
      blueprint: last.blueprint?.replaceAll(session.last_run_id, run_id),
      wants_worktree: session.wants_worktree,
      warnings: last.own_warnings,
      own_warnings: last.own_warnings,
      timeout_ms: last.timeout_ms,
      traceparent: last.traceparent,
      created_at: now,
      timeout_at: now + limits.noMatchMs,
      ...(error && { error, completed_at: now, report: toJson({ undelivered: true }) }),
    }),
    db
      .updateTable('sessions')
      .set({ status, last_run_id: run_id, last_resumed_at: now })
      .where('session_id', '=', sessionId),
    db
      .deleteFrom('promised_callbacks')
      .where('parent_session_id', '=', sessionId)
      .where('ending_run_id', 'is', null),
    error !== undefined &&
      insertEvents(tx, sessionId, [
        { event_type: 'run_completed', run_id, exit_code: 1, reason: status, error },
      ]),
  );
  tx.announce({ kind: 'session_updated', sessionId });
  if (!error) tx.announceWork(demands);
}
