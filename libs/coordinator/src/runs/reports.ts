import { hashOf } from '@quarterdeck/auth';
import type { Demands, RunProgress, RunReport, WorktreeOpened } from '@quarterdeck/coordinator-protocol';
import { findSession } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { runConflict, runNotFound } from '../errors.js';
import { checkRunner, requireRunner, type RunnerIdentity, toKnownRunner } from '../runners/known-runners.js';
import { insertEvents } from '../sessions/events.js';
import { budgetOf, explain, type ReachedLimit } from '../spending/limits.js';
import { recordTotals } from '../spending/record.js';
import { fromJson, toJson } from '../store/documents.js';
import type { Transaction } from '../store/store.js';
import { worktreeColumns } from '../worktrees/record.js';
import { type Ending, finishRun, type LockedRun, lockRun } from './finish.js';
import { stopForLimit } from './stop.js';

/** Only the runner that claimed a run may report on it. */
export async function lockOwnRun(tx: Transaction, runId: string, runner: RunnerIdentity): Promise<LockedRun> {
  await tx.lockTreeOfRun(runId);
  const run = await lockRun(tx, runId);
  if (run?.runner_id === runner.runner_id && run.runner_seen_at !== null) {
    checkRunner({ instance_id: run.runner_instance }, runner);
    return run;
  }
  await requireRunner(tx.db, runner);
  throw run ? runConflict(run, 'This runner does not hold the run.') : runNotFound();
}

/** Success is the runner's permission to execute. */
export async function reportStarted(
  { store, limits }: Dependencies,
  runId: string,
  runner: RunnerIdentity & { run_token?: string | null },
): Promise<void> {
  const failure = await store.transaction(async (tx) => {
    const { db, now } = tx;
    const run = await lockOwnRun(tx, runId, runner);
    if (run.completed_at !== null) return runConflict(run, `The run is ${run.status} already.`);
    if (runner.run_token && hashOf(runner.run_token) !== run.token_hash) {
      return runConflict(run, 'This claim has lapsed, and the run was handed out again.');
    }
    if (run.started_at !== null) return undefined;
    if (run.status === 'stopping') {
      await finishRun(tx, limits, run, { status: 'stopped', reported: 'stopped' });
      return runConflict({ ...run, status: 'stopped' }, 'The run was stopped before it started.');
    }
    // For other runners than ours, a new agent is running only once it is bound.
    const awaitsBind =
      run.runner_instance === null &&
      run.type === 'start_session' &&
      fromJson<Demands>(run.demands).executor_type === 'autonomous';
    await tx.writeTogether(
      db.updateTable('runs').set({ status: 'running', started_at: now }).where('run_id', '=', runId),
      db
        .updateTable('sessions')
        .set((column) => ({
          status: awaitsBind ? undefined : 'running',
          unpriced_runs: column('unpriced_runs', '+', 1),
        }))
        .where('session_id', '=', run.session_id),
      insertEvents(tx, run.session_id, [{ event_type: 'run_start', run_id: runId }]),
    );
    if (!awaitsBind) tx.announce({ kind: 'session_updated', sessionId: run.session_id });
    return undefined;
  });
  if (failure) throw failure;
}

/** Ties the session to the runner's machine, so that its work is found even if this run never reports. */
export function reportWorktree(
  { store }: Dependencies,
  runId: string,
  runner: RunnerIdentity,
  { worktree, project_dir }: WorktreeOpened,
): Promise<void> {
  return store.transaction(async (tx) => {
    const { db } = tx;
    const run = await lockOwnRun(tx, runId, runner);
    if (run.completed_at !== null || run.started_at === null)
      throw runConflict(run, `The run is ${run.status}, so it may not open a worktree.`);
    const { hostname } = toKnownRunner(await requireRunner(db, runner)).registration;
    const isBound = (await findSession(db, run.session_id))?.hostname !== null;
    await tx.writeTogether(
      db
        .updateTable('sessions')
        .set({
          ...worktreeColumns(worktree),
          // This report names no files, and the earlier work stays if the runner dies before its last one.
          unmerged_files: undefined,
          ...(!isBound && { hostname, project_dir }),
        })
        .where('session_id', '=', run.session_id),
    );
    tx.announce({ kind: 'session_updated', sessionId: run.session_id });
  });
}

const reachedLimit = async ({ db }: Transaction, run: LockedRun): Promise<ReachedLimit | undefined> =>
  run.tree_has_limits ? (await budgetOf(db, run)).reached : undefined;

/** Takes an active run's totals so far, and stops what they put past a limit. */
export function reportProgress(
  { store, limits }: Dependencies,
  runId: string,
  runner: RunnerIdentity,
  progress: RunProgress,
): Promise<void> {
  return store.transaction(async (tx) => {
    const run = await lockOwnRun(tx, runId, runner);
    if (run.completed_at !== null || run.started_at === null)
      throw runConflict(run, `The run is ${run.status}, so it makes no progress.`);
    await recordTotals(tx, run, progress);
    tx.announce({ kind: 'session_updated', sessionId: run.session_id });
    const reached = await reachedLimit(tx, run);
    if (reached) await stopForLimit(tx, limits, reached);
  });
}

export function reportEnded(
  { store, limits }: Dependencies,
  runId: string,
  runner: RunnerIdentity,
  ending: Ending & { report: RunReport },
): Promise<void> {
  return store.transaction(async (tx) => {
    const run = await lockOwnRun(tx, runId, runner);
    if (run.completed_at !== null) {
      if (run.reported === ending.status || (run.status === 'stopped' && ending.status === 'stopped')) return;
      throw runConflict(run, `The run is ${run.status} already.`);
    }
    // A run that we stopped for a fault, such as taking too long, has failed.
    const fault = ending.status === 'stopped' &&
      run.error !== null && { status: 'failed' as const, error: run.error };
    const { usage, warnings, ...report } = ending.report;
    const counted = await recordTotals(tx, run, { usage, warnings });
    const reached = await reachedLimit(tx, run);
    if (reached && ending.status === 'completed') {
      const all = toJson([...(fromJson<string[]>(counted.warnings) ?? []), explain(reached)]);
      await tx.writeTogether(tx.db.updateTable('runs').set({ warnings: all }).where('run_id', '=', runId));
    }
    await finishRun(tx, limits, counted, { ...ending, report, reported: ending.status, ...fault });
    if (reached) await stopForLimit(tx, limits, reached);
  });
}
