import { type Logger, type Loop, repeat } from '@quarterdeck/base';
import { type Kysely, type SelectQueryBuilder, sql } from 'kysely';
import type { Dependencies } from './dependencies.js';
import { sweepOpenJobs } from './jobs/abandon.js';
import { expireRequest } from './requests/close.js';
import { canTake, type KnownRunner, loadRunners } from './runners/known-runners.js';
import { releaseRuns } from './runners/registry.js';
import { abandonRun, requeue, withRun } from './runs/finish.js';
import { requestStop } from './runs/stop.js';
import { whyNoRunner } from './runs/waiting-reason.js';
import { closeSession, lockSession } from './sessions/update.js';
import { ACTIVE, IS_OPEN, type Schema } from './store/schema.js';
import type { Transaction } from './store/store.js';
import { SweepClock, sweepIntervalOf } from './sweep-clock.js';

const seconds = (ms: number): string => `${ms / 1000} s`;

/** Enforces every deadline. Any number of coordinators may sweep at once. */
export function startSweeper(deps: Dependencies, logger: Logger): Loop {
  const clock = new SweepClock(deps.limits);
  const onFailure = (error: unknown): void =>
    logger.warn('the sweep failed and will be tried again', { error });
  // This makes polls repeat unconfirmed stops and jobs, and look again for a run that was locked when a poll last looked.
  const wakePolls = (): void => deps.store.feed.publish([{ kind: 'unknown' }]);
  return repeat({ everyMs: sweepIntervalOf(deps.limits), waitFirst: true, onFailure }, () =>
    sweep(deps, clock).finally(wakePolls),
  );
}

export async function sweep(deps: Dependencies, clock: SweepClock): Promise<void> {
  await deps.store.transaction(async (tx) => {
    await clock.begin(tx);
    await foldCounts(tx);
    await tx.writeTogether(tx.db.deleteFrom('jobs').where('kept_until', '<', tx.now));
  });
  const runners = await removeDeadRunners(deps, clock);
  await sweepRequests(deps, clock);
  await sweepActiveRuns(deps, clock);
  await sweepQueue(deps, clock, runners);
  await sweepSessions(deps, clock);
  await sweepOpenJobs(deps, clock);
}

/** Gathers the totals that each connection keeps, so that closed connections leave no rows behind. */
async function foldCounts(tx: Transaction): Promise<void> {
  const { db } = tx;
  const free = db
    .selectFrom('session_counts')
    .select(['shard', 'owner', 'status', 'agent_name'])
    .where('shard', '<>', 0)
    .modifyEnd(tx.rowLock('for update skip locked'));
  const rows = await db
    .deleteFrom('session_counts')
    .where(sql<boolean>`(shard, owner, status, agent_name) in ${free}`)
    .returningAll()
    .execute();
  for (const row of rows.filter(({ total }) => total !== 0)) {
    await db
      .insertInto('session_counts')
      .values({ ...row, shard: 0 })
      .onConflict((conflict) =>
        conflict
          .columns(['shard', 'owner', 'status', 'agent_name'])
          .doUpdateSet({ total: sql`session_counts.total + ${row.total}` }),
      )
      .execute();
  }
}

/** Removes the runners that have been silent too long, and returns the others. */
async function removeDeadRunners(deps: Dependencies, clock: SweepClock): Promise<KnownRunner[]> {
  const { store, limits } = deps;
  const living: KnownRunner[] = [];
  for (const runner of await loadRunners(store.db)) {
    const { runner_id, last_seen_at, registration } = runner;
    const isRemoved =
      clock.hasPassed(runner_id, limits.deadMs, last_seen_at) &&
      (await store.transaction(({ db }) =>
        db
          .deleteFrom('runners')
          .where('runner_id', '=', runner_id)
          .where('last_seen_at', '=', last_seen_at)
          .returning('runner_id')
          .executeTakeFirst(),
      ));
    if (!isRemoved) living.push(runner);
    else
      await releaseRuns(
        deps,
        runner_id,
        `Its runner on ${registration.hostname} died: no heartbeat for ${seconds(limits.deadMs)}.`,
      );
  }
  return living;
}

/** A request shows when it expires, so unlike other deadlines this one does not start anew after a gap. */
async function sweepRequests({ store }: Dependencies, clock: SweepClock): Promise<void> {
  const open = store.db
    .selectFrom('requests')
    .select(['request_id', 'created_at', 'expires_at'])
    .where(IS_OPEN);
  for (const { request_id, created_at, expires_at } of await open.execute()) {
    if (expires_at <= clock.now || clock.hasPassed(request_id, expires_at - created_at, created_at))
      await expireRequest(store, request_id);
  }
}

async function sweepActiveRuns(deps: Dependencies, clock: SweepClock): Promise<void> {
  const { store, limits } = deps;
  const runs = await store.db
    .selectFrom('runs')
    .leftJoin('runners', 'runners.runner_id', 'runs.runner_id')
    .select(['run_id', 'status', 'claimed_at', 'started_at', 'timeout_ms', 'runs.runner_id', 'last_seen_at'])
    .where('status', 'in', ACTIVE)
    .execute();
  for (const seen of runs) {
    if (seen.runner_id !== null && seen.last_seen_at === null) {
      await releaseRuns(deps, seen.runner_id, 'Its runner died.', {
        // The runner may have come back since, and claimed anew.
        keep: (run) => run.run_id !== seen.run_id || run.claimed_at !== seen.claimed_at,
      });
    } else if (seen.status === 'claimed' && clock.hasPassed(seen.run_id, limits.claimMs, seen.claimed_at)) {
      await withRun(store, seen.run_id, async (tx, run) => {
        if (run.status === 'claimed' && run.claimed_at === seen.claimed_at) await requeue(tx, limits, run);
      });
    } else if (seen.status === 'running' && clock.hasPassed(seen.run_id, seen.timeout_ms, seen.started_at)) {
      const fault = `The run exceeded its time limit of ${seconds(seen.timeout_ms)}. Resume the session, or raise ORCHESTRATOR_MAX_RUN_SECONDS or the blueprint's timeout_seconds.`;
      await withRun(
        store,
        seen.run_id,
        async (tx, run) => void (await requestStop(tx, limits, run, { fault })),
      );
    }
  }
}

/** A run may wait for a slot as long as it takes, but not for a runner that does not exist. */
async function sweepQueue(
  { store, limits }: Dependencies,
  clock: SweepClock,
  runners: KnownRunner[],
): Promise<void> {
  const ageing = (db: Kysely<Schema>): SelectQueryBuilder<Schema, 'runs', object> =>
    db
      .selectFrom('runs')
      .where('status', '=', 'pending')
      .where('blocked', '=', 0)
      // A run with half of its time left is skipped. One with too much shows that the clock was set back.
      .where(sql`abs(timeout_at - ${clock.now + limits.noMatchMs})`, '>', Math.floor(limits.noMatchMs / 2));
  for (const { demands } of await ageing(store.db).select('demands').distinct().execute()) {
    if (runners.some((runner) => canTake(runner, demands))) {
      await store.transaction(async (tx) => {
        const free = ageing(tx.db)
          .select('run_id')
          .where('demands', '=', demands)
          .modifyEnd(tx.rowLock('for update skip locked'));
        await tx.db
          .updateTable('runs')
          .set({ timeout_at: tx.now + limits.noMatchMs })
          .where('run_id', 'in', free)
          .execute();
        tx.announceWork(demands);
      });
      continue;
    }
    const reason = `No runner took this run within ${seconds(limits.noMatchMs)}. ${whyNoRunner(runners, demands)}`;
    for (const seen of await ageing(store.db)
      .select(['run_id', 'timeout_at'])
      .where('demands', '=', demands)
      .execute()) {
      if (!clock.hasPassed(seen.run_id, limits.noMatchMs, seen.timeout_at - limits.noMatchMs)) continue;
      await withRun(store, seen.run_id, async (tx, run) => {
        if (run.status === 'pending' && run.timeout_at === seen.timeout_at)
          await abandonRun(tx, limits, run, reason);
      });
    }
  }
}

/** Closes stops that nobody confirms, and idle sessions whose runner is gone. */
async function sweepSessions({ store, limits }: Dependencies, clock: SweepClock): Promise<void> {
  const sessions = await store.db
    .selectFrom('sessions')
    .leftJoin('runners', 'runners.runner_id', 'sessions.runner_id')
    .select(['session_id', 'status', 'last_run_id', 'stop_requested_at', 'last_seen_at'])
    .where('status', 'in', ['idle', 'stopping'])
    .execute();
  for (const seen of sessions) {
    const isOverdue =
      seen.status === 'stopping' &&
      clock.hasPassed(seen.session_id, limits.stoppingMs, seen.stop_requested_at);
    if (!isOverdue && seen.last_seen_at !== null) continue;
    await store.transaction(async (tx) => {
      const { session, run } = (await lockSession(tx, seen.session_id)) ?? {};
      if (session?.status !== seen.status || run?.run_id !== seen.last_run_id) return;
      if (run.completed_at === null)
        await abandonRun(tx, limits, run, 'Its runner did not confirm the stop.');
      else await closeSession(tx, limits, seen.session_id, seen.status === 'idle' ? 'finished' : 'stopped');
    });
  }
}
