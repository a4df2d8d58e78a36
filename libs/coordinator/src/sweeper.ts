import type { Logger } from '@quarterdeck/base';
import { type Kysely, type SelectQueryBuilder, sql } from 'kysely';
import type { Engine, Limits } from './engine.js';
import { canTake, type KnownRunner, loadRunners } from './runners/known-runners.js';
import { releaseRuns } from './runners/registry.js';
import { abandonRun, requeue, withRun } from './runs/finish.js';
import { requestStop } from './runs/stop.js';
import { whyNoRunner } from './runs/waiting-reason.js';
import { closeSession, lockSession } from './sessions/update.js';
import { ACTIVE, type Schema } from './store/schema.js';
import type { Step } from './store/store.js';

interface Clock {
  now: number;
  /** Whether that long has passed since then, all of it while some coordinator was watching. */
  hasPassed(ms: number, then: number | null): boolean;
}

const seconds = (ms: number): string => `${ms / 1000} s`;

function intervalOf({ deadMs, claimMs, noMatchMs, stoppingMs, runMs }: Limits): number {
  return Math.max(50, Math.min(20_000, deadMs, claimMs, noMatchMs, stoppingMs, runMs) / 4);
}

/** Enforces every deadline. Any number of coordinators may sweep at once. */
export function startSweeper(engine: Engine, logger: Logger): { stop(): Promise<void> } {
  let sweeping: Promise<void> | undefined;
  let isFailing = false;
  const tick = async (): Promise<void> => {
    try {
      await sweep(engine);
      isFailing = false;
    } catch (error) {
      if (!isFailing) logger.warn('the sweep failed and will be tried again', { error });
      isFailing = true;
    }
    // Repeats unconfirmed stops, and offers again a run that was locked when a poll last looked.
    engine.store.feed.publish([{ kind: 'unknown' }]);
    sweeping = undefined;
  };
  const timer = setInterval(() => void (sweeping ??= tick()), intervalOf(engine.limits)).unref();
  return {
    async stop() {
      clearInterval(timer);
      await sweeping;
    },
  };
}

export async function sweep(engine: Engine): Promise<void> {
  const clock = await keepWatch(engine);
  const runners = await removeDeadRunners(engine, clock);
  await sweepActiveRuns(engine, clock);
  await sweepQueue(engine, clock, runners);
  await sweepSessions(engine, clock);
}

/** A gap between sweeps means sleep or an outage, in which no runner could be heard. Every deadline then starts anew. */
function keepWatch({ store, limits }: Engine): Promise<Clock> {
  return store.step(async (step) => {
    const { trx, now } = step;
    const last = await trx
      .selectFrom('watch')
      .selectAll()
      .modifyEnd(step.rowLock('for update'))
      .executeTakeFirstOrThrow();
    const since =
      now - last.swept_at > Math.max(1000, 3 * intervalOf(limits)) ? now : Math.min(now, last.since);
    await trx.updateTable('watch').set({ since, swept_at: now }).execute();
    await foldCounts(step);
    return { now, hasPassed: (ms, then) => then !== null && now - Math.max(then, since) > ms };
  });
}

/** Gathers the totals that each connection keeps, so that closed connections leave no rows behind. */
async function foldCounts(step: Step): Promise<void> {
  const { trx } = step;
  const free = trx
    .selectFrom('session_counts')
    .select(['shard', 'status', 'agent_name'])
    .where('shard', '<>', 0)
    .modifyEnd(step.rowLock('for update skip locked'));
  const rows = await trx
    .deleteFrom('session_counts')
    .where(sql<boolean>`(shard, status, agent_name) in ${free}`)
    .returningAll()
    .execute();
  for (const row of rows.filter(({ total }) => total !== 0)) {
    await trx
      .insertInto('session_counts')
      .values({ ...row, shard: 0 })
      .onConflict((conflict) =>
        conflict
          .columns(['shard', 'status', 'agent_name'])
          .doUpdateSet({ total: sql`session_counts.total + ${row.total}` }),
      )
      .execute();
  }
}

/** Gives the living. */
async function removeDeadRunners(engine: Engine, clock: Clock): Promise<KnownRunner[]> {
  const { store, limits } = engine;
  const living: KnownRunner[] = [];
  for (const runner of await loadRunners(store.db)) {
    const { runner_id, last_seen_at, registration } = runner;
    const isRemoved =
      clock.hasPassed(limits.deadMs, last_seen_at) &&
      (await store.step(({ trx }) =>
        trx
          .deleteFrom('runners')
          .where('runner_id', '=', runner_id)
          .where('last_seen_at', '=', last_seen_at)
          .returning('runner_id')
          .executeTakeFirst(),
      ));
    if (!isRemoved) living.push(runner);
    else
      await releaseRuns(
        engine,
        runner_id,
        `Its runner on ${registration.hostname} died: no heartbeat for ${seconds(limits.deadMs)}.`,
      );
  }
  return living;
}

async function sweepActiveRuns(engine: Engine, clock: Clock): Promise<void> {
  const { store, limits } = engine;
  const runs = await store.db
    .selectFrom('runs')
    .leftJoin('runners', 'runners.runner_id', 'runs.runner_id')
    .select(['run_id', 'status', 'claimed_at', 'started_at', 'timeout_ms', 'runs.runner_id', 'last_seen_at'])
    .where('status', 'in', ACTIVE)
    .execute();
  for (const seen of runs) {
    if (seen.runner_id !== null && seen.last_seen_at === null) {
      await releaseRuns(engine, seen.runner_id, 'Its runner died.', { before: clock.now });
    } else if (seen.status === 'claimed' && clock.hasPassed(limits.claimMs, seen.claimed_at)) {
      await withRun(store, seen.run_id, async (step, run) => {
        if (run.status === 'claimed' && run.claimed_at === seen.claimed_at) await requeue(step, limits, run);
      });
    } else if (seen.status === 'running' && clock.hasPassed(seen.timeout_ms, seen.started_at)) {
      const fault = `The run exceeded its time limit of ${seconds(seen.timeout_ms)}. Resume the session, or raise ORCHESTRATOR_MAX_RUN_SECONDS or the blueprint's timeout_seconds.`;
      await withRun(
        store,
        seen.run_id,
        async (step, run) => void (await requestStop(step, limits, run, fault)),
      );
    }
  }
}

/** A run may wait for a slot as long as it takes, but not for a runner that does not exist. */
async function sweepQueue({ store, limits }: Engine, clock: Clock, runners: KnownRunner[]): Promise<void> {
  const ageing = (db: Kysely<Schema>): SelectQueryBuilder<Schema, 'runs', object> =>
    db
      .selectFrom('runs')
      .where('status', '=', 'pending')
      .where('blocked', '=', 0)
      .where('timeout_at', '<', clock.now + Math.floor(limits.noMatchMs / 2));
  for (const { demands } of await ageing(store.db).select('demands').distinct().execute()) {
    if (runners.some((runner) => canTake(runner, demands))) {
      await store.step(async (step) => {
        const free = ageing(step.trx)
          .select('run_id')
          .where('demands', '=', demands)
          .modifyEnd(step.rowLock('for update skip locked'));
        await step.trx
          .updateTable('runs')
          .set({ timeout_at: step.now + limits.noMatchMs })
          .where('run_id', 'in', free)
          .execute();
        step.announceWork(demands);
      });
      continue;
    }
    const reason = `No runner took this run within ${seconds(limits.noMatchMs)}. ${whyNoRunner(runners, demands)}`;
    for (const seen of await ageing(store.db)
      .select(['run_id', 'timeout_at'])
      .where('demands', '=', demands)
      .execute()) {
      if (!clock.hasPassed(limits.noMatchMs, seen.timeout_at - limits.noMatchMs)) continue;
      await withRun(store, seen.run_id, async (step, run) => {
        if (run.status === 'pending' && run.timeout_at === seen.timeout_at)
          await abandonRun(step, limits, run, reason);
      });
    }
  }
}

/** Closes stops that nobody confirms, and idle sessions whose runner is gone. */
async function sweepSessions({ store, limits }: Engine, clock: Clock): Promise<void> {
  const sessions = await store.db
    .selectFrom('sessions')
    .leftJoin('runners', 'runners.runner_id', 'sessions.runner_id')
    .select(['session_id', 'status', 'last_run_id', 'stop_requested_at', 'last_seen_at'])
    .where('status', 'in', ['idle', 'stopping'])
    .execute();
  for (const seen of sessions) {
    const isOverdue =
      seen.status === 'stopping' && clock.hasPassed(limits.stoppingMs, seen.stop_requested_at);
    if (!isOverdue && seen.last_seen_at !== null) continue;
    await store.step(async (step) => {
      const { session, run } = (await lockSession(step, seen.session_id)) ?? {};
      if (session?.status !== seen.status || run?.run_id !== seen.last_run_id) return;
      if (run.completed_at === null)
        await abandonRun(step, limits, run, 'Its runner did not confirm the stop.');
      else await closeSession(step, limits, seen.session_id, seen.status === 'idle' ? 'finished' : 'stopped');
    });
  }
}
