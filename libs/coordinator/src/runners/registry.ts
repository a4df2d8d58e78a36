import { hashOf } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import { API_LEVEL, type Registered, type Registration } from '@quarterdeck/coordinator-protocol';
import { type Caller, isAdmin } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { runnerNotFound } from '../errors.js';
import { abandonJobsOf, abandonUnlistedJobs } from '../jobs/abandon.js';
import { offerAgain } from '../jobs/offer.js';
import { abandonRun, requeue, withRun } from '../runs/finish.js';
import { ACTIVE, type RunRow } from '../store/schema.js';
import { isoTime } from '../store/views.js';
import { isTooRecentToMiss } from '../sweep-clock.js';
import { checkRunner, isStale, type KnownRunner, loadRunners, type RunnerIdentity } from './known-runners.js';

export async function registerRunner(deps: Dependencies, registration: Registration): Promise<Registered> {
  const { store, limits } = deps;
  const { hostname, project_dir, executor_profile, executor, instance_id = null } = registration;
  const identity = [hostname, project_dir, executor_profile, executor?.command ?? ''].join(':');
  const runner_id = `lnch_${hashOf(identity).slice(0, 12)}`;
  const runners = await loadRunners(store.db);
  const earlier = runners.find((runner) => runner.runner_id === runner_id);
  if (earlier && instance_id === null && !isStale(limits, earlier)) {
    const message = `A runner for ${project_dir} on ${hostname} with the profile ${executor_profile} is online as ${runner_id}.`;
    throw new AppError('conflict', message, {
      hint: 'Stop that runner, or give this one its own project folder or profile.',
      reason: 'runner_online',
      details: { runner_id, hostname, project_dir, executor_profile },
    });
  }
  await refuseTakenNames(
    deps,
    registration,
    runners.filter((runner) => runner !== earlier),
  );
  if (instance_id === null || instance_id !== earlier?.instance_id) {
    await releaseRuns(deps, runner_id, `Its runner on ${hostname} died and was started again.`);
  }
  await store.transaction(async (tx) => {
    const row = {
      instance_id,
      registration: JSON.stringify(registration),
      leaving: 0,
      last_seen_at: tx.now,
    };
    await tx.db
      .insertInto('runners')
      .values({ runner_id, registered_at: tx.now, ...row })
      .onConflict((conflict) => conflict.column('runner_id').doUpdateSet({ ...row, registered_at: tx.now }))
      .execute();
    // Its announcement also ends a poll that the earlier process may have left open.
    await offerAgain(tx, runner_id);
  });
  await abandonJobsOf(deps, runner_id, 'died and was started again');
  return {
    runner_id,
    poll_endpoint: '/runner/runs',
    poll_timeout_seconds: limits.pollMs / 1000,
    // However the timers are set, one late heartbeat must not be a runner's death.
    heartbeat_interval_seconds: Math.min(limits.heartbeatMs, limits.deadMs / 3) / 1000,
    api_level: API_LEVEL,
  };
}

async function refuseTakenNames(
  { library }: Dependencies,
  { agents }: Registration,
  others: KnownRunner[],
): Promise<void> {
  for (const { name } of agents ?? []) {
    const owner = others.find(({ registration }) =>
      registration.agents?.some((agent) => agent.name === name),
    );
    if (!owner && !(await library.find(name))) continue;
    throw new AppError(
      'conflict',
      `The agent name "${name}" belongs to ${owner ? `the runner ${owner.runner_id}` : 'a blueprint'}.`,
      {
        hint: 'Rename one of the two.',
        reason: 'agent_name_collision',
        details: { agent_name: name, existing_runner_id: owner?.runner_id ?? null },
      },
    );
  }
}

/** Notes a sign of life. Runs and jobs that the runner should have, and says it has not, are lost. */
export async function heartbeat(
  deps: Dependencies,
  beat: RunnerIdentity & { run_ids?: string[] | null; job_ids?: string[] | null },
): Promise<void> {
  const { runner_id, run_ids, job_ids } = beat;
  await deps.store.transaction(async ({ db, now }) => {
    const touch = db.updateTable('runners').set({ last_seen_at: now }).where('runner_id', '=', runner_id);
    checkRunner(await touch.returning('instance_id').executeTakeFirst(), beat);
  });
  if (job_ids) await abandonUnlistedJobs(deps, runner_id, job_ids);
  if (!run_ids) return;
  const keep = async ({ run_id, claimed_at, started_at }: HeldRun): Promise<boolean> =>
    run_ids.includes(run_id) || isTooRecentToMiss(deps.store.db, deps.limits, started_at ?? claimed_at ?? 0);
  await releaseRuns(deps, runner_id, 'Its runner lost track of it.', { keep });
}

type HeldRun = Pick<RunRow, 'run_id' | 'claimed_at' | 'started_at'>;

interface ReleaseOptions {
  /** Chooses the runs that stay with the runner. By default none does. */
  keep?: (run: HeldRun) => boolean | Promise<boolean>;
  /** The runner may have executed a run without reporting `started`. */
  failClaimed?: boolean;
}

/** Takes a runner's runs from it: those that never started are queued again, and the others fail. */
export async function releaseRuns(
  { store, limits }: Dependencies,
  runnerId: string,
  reason: string,
  { keep, failClaimed = false }: ReleaseOptions = {},
): Promise<void> {
  const runs = await store.db
    .selectFrom('runs')
    .select(['run_id', 'claimed_at', 'started_at'])
    .where('status', 'in', ACTIVE)
    .where('runner_id', '=', runnerId)
    .execute();
  for (const held of runs) {
    if (await keep?.(held)) continue;
    const { run_id, claimed_at } = held;
    await withRun(store, run_id, async (tx, run) => {
      if (run.completed_at !== null || run.claimed_at !== claimed_at) return;
      if (run.status === 'claimed' && !failClaimed) await requeue(tx, limits, run);
      else
        await abandonRun(
          tx,
          limits,
          run,
          `${reason} It may have changed files, so it is not run again; resume the session to go on.`,
        );
    });
  }
}

/** The sweeper releases whatever a crash between these two transactions leaves behind. */
export async function removeRunner(deps: Dependencies, runnerId: string): Promise<void> {
  const removed = await deps.store.transaction((tx) => {
    tx.announce({ kind: 'command', runnerId });
    return tx.db
      .deleteFrom('runners')
      .where('runner_id', '=', runnerId)
      .returning('instance_id')
      .executeTakeFirst();
  });
  if (!removed) throw runnerNotFound();
  await releaseRuns(deps, runnerId, `Its runner ${runnerId} was shut down.`, {
    failClaimed: removed.instance_id === null,
  });
  await abandonJobsOf(deps, runnerId, 'was shut down');
}

export async function askRunnerToLeave({ store }: Dependencies, runnerId: string): Promise<void> {
  await store.transaction(async (tx) => {
    const update = tx.db.updateTable('runners').set({ leaving: 1 }).where('runner_id', '=', runnerId);
    if (!(await update.returning('runner_id').executeTakeFirst())) throw runnerNotFound();
    tx.announce({ kind: 'command', runnerId });
  });
}

/** An executor's settings are shown only to an admin, as they may hold credentials. */
export async function listRunners(deps: Dependencies, caller: Caller): Promise<object[]> {
  return (await loadRunners(deps.store.db)).map((runner) => {
    const { hostname, project_dir, executor_profile, executor, tags, ...rest } = runner.registration;
    return {
      runner_id: runner.runner_id,
      registered_at: isoTime(runner.registered_at),
      last_heartbeat: isoTime(runner.last_seen_at),
      hostname,
      project_dir,
      executor_profile,
      executor: isAdmin(caller) ? (executor ?? {}) : { type: executor?.type },
      tags: tags ?? [],
      require_matching_tags: rest.require_matching_tags ?? false,
      status: isStale(deps.limits, runner) ? 'stale' : 'online',
      seconds_since_heartbeat: Math.max(0, Date.now() - runner.last_seen_at) / 1000,
      profiles: rest.profiles,
      max_runs: rest.max_runs,
      api_level: rest.api_level ?? 1,
    };
  });
}
