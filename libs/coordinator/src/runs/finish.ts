import {
  CheckSummary,
  type RunReport,
  type SessionStatus,
  type Usage,
} from '@quarterdeck/coordinator-protocol';
import { sql, type SqlBool } from 'kysely';
import { cancelRequestsOf } from '../requests/close.js';
import { treeHasRequests } from '../requests/read.js';
import { insertEvents } from '../sessions/events.js';
import type { Limits } from '../settings.js';
import { budgetOf } from '../spending/limits.js';
import { unpricedCount } from '../spending/record.js';
import { fromJson, toJson } from '../store/documents.js';
import { type RunRow, TURN_PLACE } from '../store/schema.js';
import type { Store, Transaction } from '../store/store.js';
import { worktreeColumns } from '../worktrees/record.js';
import { withAffinity } from './affinity.js';
import { callBack, deliverCallbacks } from './callbacks.js';
import { isLimited, withNeeds } from './needs.js';

/** A run that nobody else can change, with what its next transition needs to know. */
export type LockedRun = RunRow & {
  next_run_id: string | null;
  held_callback: number | null;
  /** Null once its runner has been removed. */
  runner_seen_at: number | null;
  runner_instance: string | null;
  tree_has_limits: SqlBool;
  tree_has_requests: SqlBool;
};

export interface Ending {
  status: 'completed' | 'failed' | 'stopped';
  error?: string | null;
  /** Its usage and warnings go through `recordTotals` first. */
  report?: Omit<RunReport, 'usage' | 'warnings'>;
  /** What the runner said, if it was the runner that ended the run. */
  reported?: string;
  /** The agent's process lives on. */
  idle?: boolean;
}

/** Call it with the run's tree locked. The row's own lock keeps a claim away. */
export function lockRun(tx: Transaction, runId: string): Promise<LockedRun | undefined> {
  return tx.db
    .selectFrom('runs')
    .selectAll()
    .select([
      sql<string | null>`(select run_id from runs later
        where later.session_id = runs.session_id and later.blocked = 1 and later.completed_at is null
        order by ${TURN_PLACE}, later.seq limit 1)`.as('next_run_id'),
      sql<number | null>`(select 1 from callbacks
        where callbacks.parent_session_id = runs.session_id and resume_run_id is null limit 1)`.as(
        'held_callback',
      ),
      sql<number | null>`(select last_seen_at from runners where runner_id = runs.runner_id)`.as(
        'runner_seen_at',
      ),
      sql<string | null>`(select instance_id from runners where runner_id = runs.runner_id)`.as(
        'runner_instance',
      ),
      sql<SqlBool>`exists (select 1 from sessions where root_id = runs.root_id and limits is not null)`.as(
        'tree_has_limits',
      ),
      treeHasRequests('runs.root_id').as('tree_has_requests'),
    ])
    .where('run_id', '=', runId)
    .modifyEnd(tx.rowLock('for update'))
    .executeTakeFirst();
}

/** Runs a transaction on a locked run, unless the run has been deleted. */
export function withRun(
  store: Store,
  runId: string,
  work: (tx: Transaction, run: LockedRun) => Promise<void>,
): Promise<void> {
  return store.transaction(async (tx) => {
    await tx.lockTreeOfRun(runId);
    const run = await lockRun(tx, runId);
    if (run) await work(tx, run);
  });
}

/** Our runner executes nothing without the acknowledgement of `started`. Another may. */
export const hasNotExecuted = ({ status, runner_instance }: LockedRun): boolean =>
  status === 'pending' || (status === 'claimed' && runner_instance !== null);

/** The only way in which a run becomes final: its result, its session's next turn and its callback in one transaction. */
export async function finishRun(
  tx: Transaction,
  limits: Limits,
  run: LockedRun,
  ending: Ending,
): Promise<void> {
  const { db, now } = tx;
  const { run_id, session_id, next_run_id } = run;
  const { status, reported = null } = ending;
  const causes = [status === 'stopped' ? run.stop_reason : null, ending.error].filter(Boolean);
  const error = causes.length > 0 ? causes.join(' ') : (ending.error ?? null);
  const sentEarlier = fromJson<RunReport>(run.report)?.result;
  const report = { ...ending.report, result: ending.report?.result ?? sentEarlier };
  if (status !== 'completed' && hasNotExecuted(run)) report.undelivered = true;
  const wasHead = run.blocked === 0;
  const restingStatus: SessionStatus = status !== 'completed' ? status : ending.idle ? 'idle' : 'finished';
  const isUnpriced = !report.undelivered && typeof fromJson<Usage>(run.usage)?.cost_usd !== 'number';
  // A model or effort that never reached the agent may be one that it refuses.
  const accepted = report.undelivered ? undefined : run;

  if (run.tree_has_requests) await cancelRequestsOf(tx, run);
  if (wasHead) tx.announce({ kind: 'session_updated', sessionId: session_id });
  await tx.writeTogether(
    db
      .updateTable('runs')
      .set({
        status,
        error,
        reported,
        report: toJson(report),
        check_summary: toJson(report.check && CheckSummary.parse(report.check)),
        completed_at: now,
        token_hash: null,
        activity: null,
      })
      .where('run_id', '=', run_id),
    wasHead &&
      db
        .updateTable('sessions')
        .set((column) => ({
          status: next_run_id ? 'pending' : restingStatus,
          last_run_id: next_run_id ?? run_id,
          runner_id: run.runner_id,
          ...(report.worktree && worktreeColumns(report.worktree)),
          duration_ms: column('duration_ms', '+', Math.max(0, now - (run.started_at ?? now))),
          unpriced_runs: column('unpriced_runs', '+', Number(isUnpriced) - unpricedCount(run)),
          model: accepted?.model ?? undefined,
          effort: accepted?.effort ?? undefined,
        }))
        .where('session_id', '=', session_id),
    insertEvents(tx, session_id, [
      ...(report.result && !sentEarlier ? [{ event_type: 'result', run_id, ...report.result }] : []),
      {
        event_type: 'run_completed',
        run_id,
        exit_code: status === 'completed' ? 0 : 1,
        reason: status,
        error,
      },
    ]),
  );
  const abandoned = status === 'failed' && reported === null;
  tx.announce({
    kind: 'run_ended',
    runId: run_id,
    sessionId: session_id,
    runnerId: run.runner_id,
    abandoned,
  });

  if (run.interrupted_by !== null && !accepted) await passChoicesOn(tx, run, run.interrupted_by);
  if (wasHead && next_run_id) {
    await unblock(tx, limits, run, next_run_id);
  } else if (wasHead && run.held_callback) {
    await deliverCallbacks(tx, limits, session_id);
  }
  await callBack(tx, limits, run, { status, error, report });
}

/** The run that carries an interrupted one's message also takes its model and effort, unless it has its own. */
function passChoicesOn(tx: Transaction, { model, effort }: RunRow, heirId: string): Promise<void> {
  return tx.writeTogether(
    tx.db
      .updateTable('runs')
      .set({ model: sql`coalesce(model, ${model})`, effort: sql`coalesce(effort, ${effort})` })
      .where('run_id', '=', heirId),
  );
}

/** The run may have been accepted before its session was bound to a machine, or got its present options. */
async function unblock(tx: Transaction, limits: Limits, ended: LockedRun, runId: string): Promise<void> {
  const next = await tx.db
    .selectFrom('runs')
    .innerJoin('sessions', 'sessions.session_id', 'runs.session_id')
    .select(['demands', 'hostname', 'executor_profile', 'ask', 'sessions.model', 'sessions.effort'])
    .select(['sessions.wants_worktree', 'worktree_options', 'blueprint', 'merge_target'])
    .select(['sandbox', 'inherited_sandbox'])
    .select(['runs.model as run_model', 'runs.effort as run_effort'])
    .where('run_id', '=', runId)
    .executeTakeFirstOrThrow();
  const budget = ended.tree_has_limits ? await budgetOf(tx.db, ended) : undefined;
  const run = { ...next, model: next.run_model, effort: next.run_effort };
  const demands = withNeeds(withAffinity(next.demands, next), run, next, isLimited(budget));
  await tx.db
    .updateTable('runs')
    .set({ blocked: 0, demands, timeout_at: tx.now + limits.noMatchMs })
    .where('run_id', '=', runId)
    .execute();
  tx.announceWork(demands);
}

/** Ends a run whose runner will not: as stopped if that was asked for, and otherwise as failed. */
export function abandonRun(tx: Transaction, limits: Limits, run: LockedRun, reason: string): Promise<void> {
  const wasAskedToStop = run.status === 'stopping' && run.error === null;
  return finishRun(tx, limits, run, {
    status: wasAskedToStop ? 'stopped' : 'failed',
    error: run.error ?? reason,
  });
}

/** Undoes a claim that never started. The run keeps its place in the queue. */
export async function requeue(tx: Transaction, limits: Limits, run: RunRow): Promise<void> {
  await tx.db
    .updateTable('runs')
    .set({ status: 'pending', runner_id: null, claimed_at: null, token_hash: null, report: null })
    .set({ timeout_at: tx.now + limits.noMatchMs })
    .where('run_id', '=', run.run_id)
    .execute();
  // This frees a slot as well, so runners look at the whole queue.
  tx.announce({ kind: 'work' });
}
