import type { Registered, Registration } from '@quarterdeck/coordinator-protocol';
import { sha256 } from '../access.js';
import type { Engine } from '../engine.js';
import { HttpRefusal } from '../refusal.js';
import { abandonRun, requeue, withRun } from '../runs/finish.js';
import { ACTIVE } from '../store/schema.js';
import { isoTime } from '../store/views.js';
import { checkRunner, type KnownRunner, loadRunners, type RunnerIdentity } from './known-runners.js';

export async function registerRunner(engine: Engine, registration: Registration): Promise<Registered> {
  const { store, limits } = engine;
  const { hostname, project_dir, executor_profile, executor, instance_id = null } = registration;
  const identity = [hostname, project_dir, executor_profile, executor?.command ?? ''].join(':');
  const runner_id = `lnch_${sha256(identity).slice(0, 12)}`;
  const runners = await loadRunners(store.db);
  const earlier = runners.find((runner) => runner.runner_id === runner_id);
  if (earlier && instance_id === null && !isStale(engine, earlier)) {
    throw new HttpRefusal(409, {
      error: 'duplicate_runner',
      message: `A runner for ${project_dir} on ${hostname} with the profile ${executor_profile} is online as ${runner_id}.`,
      runner_id,
      hostname,
      project_dir,
      executor_profile,
    });
  }
  await refuseTakenNames(
    engine,
    registration,
    runners.filter((runner) => runner !== earlier),
  );
  if (instance_id === null || instance_id !== earlier?.instance_id) {
    await releaseRuns(engine, runner_id, `Its runner on ${hostname} died and was started again.`);
  }
  await store.step(async (step) => {
    const row = {
      instance_id,
      registration: JSON.stringify(registration),
      leaving: 0,
      last_seen_at: step.now,
    };
    await step.trx
      .insertInto('runners')
      .values({ runner_id, registered_at: step.now, ...row })
      .onConflict((conflict) => conflict.column('runner_id').doUpdateSet({ ...row, registered_at: step.now }))
      .execute();
    // Ends a poll that the earlier process may have left open.
    step.announce({ kind: 'command', runnerId: runner_id });
  });
  return {
    runner_id,
    poll_endpoint: '/runner/runs',
    poll_timeout_seconds: limits.pollMs / 1000,
    // However the timers are set, one late heartbeat must not be a runner's death.
    heartbeat_interval_seconds: Math.min(limits.heartbeatMs, limits.deadMs / 3) / 1000,
  };
}

async function refuseTakenNames(
  { library }: Engine,
  { agents }: Registration,
  others: KnownRunner[],
): Promise<void> {
  for (const { name } of agents ?? []) {
    const owner = others.find(({ registration }) =>
      registration.agents?.some((agent) => agent.name === name),
    );
    if (!owner && !(await library.find(name))) continue;
    throw new HttpRefusal(409, {
      error: 'agent_name_collision',
      message: `The agent name "${name}" belongs to ${owner ? `the runner ${owner.runner_id}` : 'a blueprint'}.`,
      hint: 'Rename one of the two.',
      agent_name: name,
      existing_runner_id: owner?.runner_id ?? null,
    });
  }
}

const isStale = ({ limits }: Engine, runner: KnownRunner): boolean =>
  Date.now() - runner.last_seen_at > limits.staleMs;

/** Notes a sign of life. Runs that the runner should have, and says it has not, are lost. */
export async function heartbeat(
  engine: Engine,
  beat: RunnerIdentity & { run_ids?: string[] | null },
): Promise<void> {
  const { runner_id, run_ids } = beat;
  await engine.store.step(async ({ trx, now }) => {
    const touch = trx.updateTable('runners').set({ last_seen_at: now }).where('runner_id', '=', runner_id);
    checkRunner(await touch.returning('instance_id').executeTakeFirst(), beat);
  });
  if (!run_ids) return;
  // The list may be older than a run that has only just begun.
  const before = Date.now() - engine.limits.claimMs;
  await releaseRuns(engine, runner_id, 'Its runner lost track of it.', { except: run_ids, before });
}

interface ReleaseOptions {
  except?: string[];
  /** Spares runs that began after this time. */
  before?: number;
  /** The runner may have executed a run without reporting `started`. */
  failClaimed?: boolean;
}

/** Takes a runner's runs from it: those that never started are queued again, and the others fail. */
export async function releaseRuns(
  { store, limits }: Engine,
  runnerId: string,
  reason: string,
  { except = [], before = Infinity, failClaimed = false }: ReleaseOptions = {},
): Promise<void> {
  const runs = await store.db
    .selectFrom('runs')
    .select(['run_id', 'claimed_at', 'started_at'])
    .where('status', 'in', ACTIVE)
    .where('runner_id', '=', runnerId)
    .execute();
  for (const { run_id, claimed_at, started_at } of runs) {
    if (except.includes(run_id) || (started_at ?? claimed_at ?? 0) > before) continue;
    await withRun(store, run_id, async (step, run) => {
      if (run.completed_at !== null || run.claimed_at !== claimed_at) return;
      if (run.status === 'claimed' && !failClaimed) await requeue(step, limits, run);
      else
        await abandonRun(
          step,
          limits,
          run,
          `${reason} It may have changed files, so it is not run again; resume the session to go on.`,
        );
    });
  }
}

/** The sweeper releases whatever a crash between these two steps leaves behind. */
export async function removeRunner(engine: Engine, runnerId: string): Promise<void> {
  const removed = await engine.store.step((step) => {
    step.announce({ kind: 'command', runnerId });
    return step.trx
      .deleteFrom('runners')
      .where('runner_id', '=', runnerId)
      .returning('instance_id')
      .executeTakeFirst();
  });
  if (!removed) throw new HttpRefusal(404, 'Runner not found');
  await releaseRuns(engine, runnerId, `Its runner ${runnerId} was shut down.`, {
    failClaimed: removed.instance_id === null,
  });
}

export async function askRunnerToLeave({ store }: Engine, runnerId: string): Promise<void> {
  await store.step(async (step) => {
    const update = step.trx.updateTable('runners').set({ leaving: 1 }).where('runner_id', '=', runnerId);
    if (!(await update.returning('runner_id').executeTakeFirst()))
      throw new HttpRefusal(404, 'Runner not found');
    step.announce({ kind: 'command', runnerId });
  });
}

export async function listRunners(engine: Engine): Promise<object[]> {
  return (await loadRunners(engine.store.db)).map((runner) => {
    const { hostname, project_dir, executor_profile, executor, tags, ...rest } = runner.registration;
    return {
      runner_id: runner.runner_id,
      registered_at: isoTime(runner.registered_at),
      last_heartbeat: isoTime(runner.last_seen_at),
      hostname,
      project_dir,
      executor_profile,
      executor: executor ?? {},
      tags: tags ?? [],
      require_matching_tags: rest.require_matching_tags ?? false,
      status: isStale(engine, runner) ? 'stale' : 'online',
      seconds_since_heartbeat: (Date.now() - runner.last_seen_at) / 1000,
      profiles: rest.profiles,
      max_runs: rest.max_runs,
    };
  });
}
