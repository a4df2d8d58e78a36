import type { RunReport, SessionStatus } from '@quarterdeck/coordinator-protocol';
import { sql } from 'kysely';
import type { Limits } from '../engine.js';
import { insertEvents } from '../sessions/events.js';
import { fromJson, type RunRow, toJson } from '../store/schema.js';
import type { Step, Store } from '../store/store.js';
import { withAffinity } from './affinity.js';
import { callBack, deliverCallbacks } from './callbacks.js';

/** A run that nobody else can change, with what its next transition needs to know. */
export type LockedRun = RunRow & {
  next_run_id: string | null;
  held_callback: number | null;
  /** Null once its runner has been removed. */
  runner_seen_at: number | null;
  runner_instance: string | null;
};

export interface Ending {
  status: 'completed' | 'failed' | 'stopped';
  error?: string | null;
  report?: RunReport;
  /** What the runner said, if it was the runner that ended the run. */
  reported?: string;
  /** The agent's process lives on. */
  idle?: boolean;
}

/** Call it with the run's tree locked. The row's own lock keeps a claim away. */
export function lockRun(step: Step, runId: string): Promise<LockedRun | undefined> {
  return step.trx
    .selectFrom('runs')
    .selectAll()
    .select([
      sql<string | null>`(select run_id from runs later
        where later.session_id = runs.session_id and later.blocked = 1 and later.completed_at is null
        order by later.seq limit 1)`.as('next_run_id'),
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
    ])
    .where('run_id', '=', runId)
    .modifyEnd(step.rowLock('for update'))
    .executeTakeFirst();
}

/** One step on a run, unless it has been deleted. */
export function withRun(
  store: Store,
  runId: string,
  work: (step: Step, run: LockedRun) => Promise<void>,
): Promise<void> {
  return store.step(async (step) => {
    await step.lockTreeOfRun(runId);
    const run = await lockRun(step, runId);
    if (run) await work(step, run);
  });
}

/** Our runner executes nothing without the acknowledgement of `started`. Another may. */
export const hasNotExecuted = ({ status, runner_instance }: LockedRun): boolean =>
  status === 'pending' || (status === 'claimed' && runner_instance !== null);

/** The only way in which a run becomes final: its result, its session's next turn and its callback in one step. */
export async function finishRun(step: Step, limits: Limits, run: LockedRun, ending: Ending): Promise<void> {
  const { trx, now } = step;
  const { run_id, session_id, next_run_id } = run;
  const { status, error = null, reported = null } = ending;
  const sentEarlier = fromJson<RunReport>(run.report)?.result;
  const report = { ...ending.report, result: ending.report?.result ?? sentEarlier };
  if (status !== 'completed' && hasNotExecuted(run)) report.undelivered = true;
  const wasHead = run.blocked === 0;
  const rest: SessionStatus = status !== 'completed' ? status : ending.idle ? 'idle' : 'finished';

  if (wasHead) step.announce({ kind: 'session_updated', sessionId: session_id });
  await step.writeTogether(
    trx
      .updateTable('runs')
      .set({
        status,
        error,
        reported,
        report: toJson(report),
        completed_at: now,
        token_hash: null,
        activity: null,
      })
      .where('run_id', '=', run_id),
    wasHead &&
      trx
        .updateTable('sessions')
        .set((column) => ({
          status: next_run_id ? 'pending' : rest,
          last_run_id: next_run_id ?? run_id,
          runner_id: run.runner_id,
          worktree: toJson(report.worktree) ?? undefined,
          duration_ms: column('duration_ms', '+', Math.max(0, now - (run.started_at ?? now))),
          input_tokens: column('input_tokens', '+', report.usage?.input_tokens ?? 0),
          output_tokens: column('output_tokens', '+', report.usage?.output_tokens ?? 0),
        }))
        .where('session_id', '=', session_id),
    insertEvents(step, session_id, [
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
  step.announce({
    kind: 'run_ended',
    runId: run_id,
    sessionId: session_id,
    runnerId: run.runner_id,
    abandoned,
  });

  if (wasHead && next_run_id) {
    await unblock(step, limits, next_run_id);
  } else if (wasHead && run.held_callback) {
    await deliverCallbacks(step, limits, session_id);
  }
  await callBack(step, limits, run, { status, error, report });
}

/** The run may have been accepted before its session was bound to a machine. */
async function unblock(step: Step, limits: Limits, runId: string): Promise<void> {
  const next = await step.trx
    .selectFrom('runs')
    .innerJoin('sessions', 'sessions.session_id', 'runs.session_id')
    .select(['demands', 'hostname', 'executor_profile'])
    .where('run_id', '=', runId)
    .executeTakeFirstOrThrow();
  const demands = withAffinity(next.demands, next);
  await step.trx
    .updateTable('runs')
    .set({ blocked: 0, demands, timeout_at: step.now + limits.noMatchMs })
    .where('run_id', '=', runId)
    .execute();
  step.announceWork(demands);
}

/** Ends a run whose runner will not: as stopped if that was asked for, and otherwise as failed. */
export function abandonRun(step: Step, limits: Limits, run: LockedRun, reason: string): Promise<void> {
  const wasAskedToStop = run.status === 'stopping' && run.error === null;
  return finishRun(step, limits, run, {
    status: wasAskedToStop ? 'stopped' : 'failed',
    error: run.error ?? reason,
  });
}

/** For a claim that never started. The run keeps its place in the queue. */
export async function requeue(step: Step, limits: Limits, run: RunRow): Promise<void> {
  await step.trx
    .updateTable('runs')
    .set({ status: 'pending', runner_id: null, claimed_at: null, token_hash: null, report: null })
    .set({ timeout_at: step.now + limits.noMatchMs })
    .where('run_id', '=', run.run_id)
    .execute();
  // This frees a slot as well, so runners look at the whole queue.
  step.announce({ kind: 'work' });
}
