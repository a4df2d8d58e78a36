import { AppError } from '@quarterdeck/base';
import type { Demands } from '@quarterdeck/coordinator-protocol';
import { sha256 } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { runNotFound } from '../errors.js';
import { checkRunner, requireRunner, type RunnerIdentity } from '../runners/known-runners.js';
import { insertEvents } from '../sessions/events.js';
import { fromJson } from '../store/documents.js';
import type { Transaction } from '../store/store.js';
import { type Ending, finishRun, type LockedRun, lockRun } from './finish.js';

function conflict({ run_id, status }: LockedRun, message: string): AppError {
  return new AppError('conflict', message, {
    hint: 'Leave the run as it is.',
    reason: 'run_conflict',
    details: { run_id, status },
  });
}

/** Only the runner that claimed a run may report on it. */
async function lockOwnRun(tx: Transaction, runId: string, runner: RunnerIdentity): Promise<LockedRun> {
  await tx.lockTreeOfRun(runId);
  const run = await lockRun(tx, runId);
  if (run?.runner_id === runner.runner_id && run.runner_seen_at !== null) {
    checkRunner({ instance_id: run.runner_instance }, runner);
    return run;
  }
  await requireRunner(tx.db, runner);
  throw run ? conflict(run, 'This runner does not hold the run.') : runNotFound();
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
    if (run.completed_at !== null) return conflict(run, `The run is ${run.status} already.`);
    if (runner.run_token && sha256(runner.run_token) !== run.token_hash) {
      return conflict(run, 'This claim has lapsed, and the run was handed out again.');
    }
    if (run.started_at !== null) return undefined;
    if (run.status === 'stopping') {
      await finishRun(tx, limits, run, { status: 'stopped', reported: 'stopped' });
      return conflict({ ...run, status: 'stopped' }, 'The run was stopped before it started.');
    }
    // For other runners than ours, a new agent is running only once it is bound.
    const awaitsBind =
      run.runner_instance === null &&
      run.type === 'start_session' &&
      fromJson<Demands>(run.demands).executor_type === 'autonomous';
    await tx.writeTogether(
      db.updateTable('runs').set({ status: 'running', started_at: now }).where('run_id', '=', runId),
      !awaitsBind &&
        db.updateTable('sessions').set({ status: 'running' }).where('session_id', '=', run.session_id),
      insertEvents(tx, run.session_id, [{ event_type: 'run_start', run_id: runId }]),
    );
    if (!awaitsBind) tx.announce({ kind: 'session_updated', sessionId: run.session_id });
    return undefined;
  });
  if (failure) throw failure;
}

export function reportEnded(
  { store, limits }: Dependencies,
  runId: string,
  runner: RunnerIdentity,
  ending: Ending,
): Promise<void> {
  return store.transaction(async (tx) => {
    const run = await lockOwnRun(tx, runId, runner);
    if (run.completed_at !== null) {
      if (run.reported === ending.status || (run.status === 'stopped' && ending.status === 'stopped')) return;
      throw conflict(run, `The run is ${run.status} already.`);
    }
    // A run that we stopped for a fault, such as taking too long, has failed.
    const fault = ending.status === 'stopped' &&
      run.error !== null && { status: 'failed' as const, error: run.error };
    await finishRun(tx, limits, run, { ...ending, reported: ending.status, ...fault });
  });
}
