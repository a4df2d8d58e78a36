import { hashOf } from '@quarterdeck/auth';
import { MAX_VALUE_DEPTH } from '@quarterdeck/base';
import type { ClaimedRun, PollReply } from '@quarterdeck/coordinator-protocol';
import { type Kysely, type SelectQueryBuilder, sql } from 'kysely';
import { newRunToken } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { dueJobs, offerAgain, offerJob } from '../jobs/offer.js';
import { finishRun, requeue, withRun } from '../runs/finish.js';
import type { Change } from '../store/changes.js';
import { isTooDeep } from '../store/documents.js';
import { ACTIVE, type Schema } from '../store/schema.js';
import { claimedRun } from './claimed-run.js';
import {
  canTake,
  checkRunner,
  type KnownRunner,
  type RunnerIdentity,
  toKnownRunner,
} from './known-runners.js';
import { heartbeat } from './registry.js';

/** A stop is repeated until it is confirmed, since the reply that carried it may have been lost. */
const REPEAT_STOP_MS = 5000;

/** A runner's long poll: its next order, or undefined when the time is up. */
export async function poll(
  deps: Dependencies,
  identity: RunnerIdentity,
  signal: AbortSignal,
): Promise<PollReply | undefined> {
  const { store, limits } = deps;
  const concernsIt = (change: Change): boolean =>
    change.kind === 'work' || ('runnerId' in change && change.runnerId === identity.runner_id);
  const watch = store.feed.watch(concernsIt, { timeoutMs: limits.pollMs, signal });
  try {
    let runner: KnownRunner | undefined;
    let changes: Change[] = [];
    do {
      if (!runner || changes.some(({ kind }) => kind === 'command' || kind === 'unknown')) {
        // A poll that a dead process left open must not take its successor's work.
        const state = await readRunner(deps, runner ?? identity);
        runner = state.runner;
        const stops = state.hasStops ? await takeStops(deps, runner.runner_id) : [];
        if (stops.length > 0) return { stop_sessions: stops };
        if (runner.leaving) return { deregistered: true };
        const job = state.hasJobs ? await offerJob(deps, runner) : undefined;
        if (job && signal.aborted) await store.transaction((tx) => offerAgain(tx, identity.runner_id));
        if (job) return { job };
      }
      const run = await claimNext(deps, runner, changes);
      if (run && !signal.aborted) return { run };
      if (run) await giveBack(deps, run);
      changes = await watch.next();
    } while (changes.length > 0);
    return undefined;
  } finally {
    watch.end();
  }
}

function dueStops(
  db: Kysely<Schema>,
  runnerId: string,
): SelectQueryBuilder<Schema, 'sessions', { session_id: string }> {
  return (
    db
      .selectFrom('sessions')
      .select('session_id')
      .where('status', '=', 'stopping')
      .where('runner_id', '=', runnerId)
      // A time in the future means that the clock was set back.
      .where(sql`abs(coalesce(stop_sent_at, 0) - ${Date.now()})`, '>', REPEAT_STOP_MS)
  );
}

async function readRunner(
  deps: Dependencies,
  identity: RunnerIdentity,
): Promise<{ runner: KnownRunner; hasStops: boolean; hasJobs: boolean }> {
  const { store, limits } = deps;
  const found = await store.db
    .selectFrom('runners')
    .selectAll()
    .select((query) => query.exists(dueStops(store.db, identity.runner_id)).as('has_stops'))
    .select((query) => query.exists(dueJobs(store.db, identity.runner_id)).as('has_jobs'))
    .where('runner_id', '=', identity.runner_id)
    .executeTakeFirst();
  const row = checkRunner(found, identity);
  // A poll is a sign of life too, but not one that is worth a commit each time.
  if (Math.abs(Date.now() - row.last_seen_at) > Math.min(limits.staleMs, limits.deadMs) / 2)
    await heartbeat(deps, identity);
  return { runner: toKnownRunner(row), hasStops: Boolean(row.has_stops), hasJobs: Boolean(row.has_jobs) };
}

async function takeStops({ store }: Dependencies, runnerId: string): Promise<string[]> {
  const sessions = await store.transaction((tx) =>
    tx.db
      .updateTable('sessions')
      .set({ stop_sent_at: tx.now })
      .where('session_id', 'in', dueStops(tx.db, runnerId).modifyEnd(tx.rowLock('for update skip locked')))
      .returning('session_id')
      .execute(),
  );
  return sessions.map((session) => session.session_id);
}

/** Pending runs, oldest first, at the depths where the runner has a free slot. */
function claimable(
  db: Kysely<Schema>,
  { runner_id, registration }: KnownRunner,
): SelectQueryBuilder<Schema, 'runs', object> {
  const pending = db
    .selectFrom('runs')
    .where('status', '=', 'pending')
    .where('blocked', '=', 0)
    .orderBy('seq');
  if (!registration.max_runs) return pending;
  const fullDepths = db
    .selectFrom('runs')
    .select('depth')
    .where('status', 'in', ACTIVE)
    .where('runner_id', '=', runner_id)
    .groupBy('depth')
    .having(sql`count(*)`, '>=', registration.max_runs);
  return pending.where('depth', 'not in', fullDepths);
}

/** Runs with equal demands form one queue, so a runner judges each kind of demand once. */
async function claimNext(
  deps: Dependencies,
  runner: KnownRunner,
  changes: Change[],
): Promise<ClaimedRun | undefined> {
  const [only] = changes;
  if (changes.length === 1 && only?.kind === 'work' && only.demands !== undefined) {
    // The runner had nothing to take before this change, so there is no need to search.
    return canTake(runner, only.demands) ? claim(deps, runner, only.demands) : undefined;
  }
  for (const passed: string[] = []; ;) {
    const oldest = await claimable(deps.store.db, runner)
      .select('demands')
      .$if(passed.length > 0, (query) => query.where('demands', 'not in', passed))
      .limit(1)
      .executeTakeFirst();
    if (!oldest) return undefined;
    const run = canTake(runner, oldest.demands) ? await claim(deps, runner, oldest.demands) : undefined;
    if (run) return run;
    passed.push(oldest.demands);
  }
}

/** Hands over the oldest run with these demands. One whose parameters cannot be sent whole fails instead. */
async function claim(
  deps: Dependencies,
  runner: KnownRunner,
  demands: string,
): Promise<ClaimedRun | undefined> {
  const { store, limits } = deps;
  for (;;) {
    const claimed = await claimOldest(deps, runner, demands);
    if (!claimed || !isTooDeep(claimed.storedParameters)) return claimed?.run;
    const error = `Its parameters are nested more than ${MAX_VALUE_DEPTH} levels deep. Send flatter ones.`;
    await withRun(store, claimed.run.run_id, async (tx, run) => {
      if (run.completed_at === null)
        await finishRun(tx, limits, run, { status: 'failed', error, report: { undelivered: true } });
    });
  }
}

function claimOldest(
  { store, env }: Dependencies,
  runner: KnownRunner,
  demands: string,
): Promise<{ run: ClaimedRun; storedParameters: string } | undefined> {
  const { runner_id } = runner;
  const token = newRunToken();
  return store.transaction(async (tx) => {
    // The row's lock makes a runner's claims take turns, so that its slots are counted right.
    const current = await tx.db
      .updateTable('runners')
      .set({ last_seen_at: tx.now })
      .where('runner_id', '=', runner_id)
      .returning('instance_id')
      .executeTakeFirst();
    checkRunner(current, runner);
    const oldest = claimable(tx.db, runner)
      .select('run_id')
      .where('demands', '=', demands)
      .limit(1)
      .modifyEnd(tx.rowLock('for update skip locked'));
    const row = await tx.db
      .updateTable('runs')
      .set({ status: 'claimed', runner_id, claimed_at: tx.now, token_hash: hashOf(token) })
      .where('run_id', '=', oldest)
      .returningAll()
      .executeTakeFirst();
    if (!row) return undefined;
    const run = { ...(await claimedRun(tx.db, env, runner, row)), run_token: token };
    return { run, storedParameters: row.parameters };
  });
}

/** Queues a run again whose runner hung up while it was being claimed. */
async function giveBack(
  { store, limits }: Dependencies,
  { run_id, run_token = '' }: ClaimedRun,
): Promise<void> {
  await withRun(store, run_id, async (tx, run) => {
    if (run.status === 'claimed' && run.token_hash === hashOf(run_token)) await requeue(tx, limits, run);
  });
}
