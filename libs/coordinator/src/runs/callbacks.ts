import { newId } from '@quarterdeck/coordinator-protocol';
import { findSession } from '../access.js';
import type { Limits } from '../settings.js';
import { fromJson } from '../store/documents.js';
import type { RunRow } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { withAffinity } from './affinity.js';
import { callbackPrompt, type ChildOutcome, childOutcome, type RunEnd } from './callback-prompt.js';

/** Stores a child's outcome for the parent that asked for it, and resumes the parent if it is at rest. */
export async function callBack(tx: Transaction, limits: Limits, run: RunRow, end: RunEnd): Promise<void> {
  const { parent_session_id, callback_root_id } = run;
  if (parent_session_id === null || callback_root_id === null) return;
  // An operator can have one tree resume a session of another. Should two do so at once, one transaction is repeated.
  if (callback_root_id !== run.root_id) await tx.lock(callback_root_id);
  if ((await findSession(tx.db, parent_session_id))?.root_id !== callback_root_id) return;
  const outcome = JSON.stringify(childOutcome(run.session_id, end));
  await tx.db
    .insertInto('callbacks')
    .values({ child_run_id: run.run_id, parent_session_id, outcome })
    .execute();
  await deliverCallbacks(tx, limits, parent_session_id);
}

/** Puts all held outcomes into one resume. A session that is busy, failed or stopped keeps them for later. */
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
    .select(['blueprint', 'demands', 'timeout_ms', 'depth'])
    .where('run_id', '=', session.last_run_id)
    .executeTakeFirstOrThrow();
  const demands = withAffinity(last.demands, session);
  await tx.writeTogether(
    db.insertInto('runs').values({
      run_id,
      session_id: sessionId,
      root_id: session.root_id,
      type: 'resume_session',
      status: 'pending',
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
      timeout_ms: last.timeout_ms,
      created_at: now,
      timeout_at: now + limits.noMatchMs,
    }),
    db
      .updateTable('sessions')
      .set({ status: 'pending', last_run_id: run_id, last_resumed_at: now })
      .where('session_id', '=', sessionId),
  );
  tx.announce({ kind: 'session_updated', sessionId });
  tx.announceWork(demands);
}
