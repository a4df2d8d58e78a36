// Ends the jobs that no runner will end.
import type { Dependencies } from '../dependencies.js';
import { type JobRow, OPEN_JOB } from '../store/schema.js';
import { isTooRecentToMiss, type SweepClock } from '../sweep-clock.js';
import { finishJob, lockJob } from './finish.js';

/**
 * Somebody waits for a job, and a merge must not surprise them long after they have given up.
 * @limit The wait for a runner to begin a job, or `RUN_NO_MATCH_TIMEOUT` if less. The job then fails with nothing done.
 */
const MAX_PENDING_MS = 60_000;

type OpenJob = Pick<
  JobRow,
  'job_id' | 'status' | 'hostname' | 'instance_id' | 'created_at' | 'started_at'
> & {
  /** Null once its runner has been removed. */
  runner_seen_at: number | null;
  runner_instance: string | null;
};

function openJobs({ store }: Dependencies, runnerId?: string): Promise<OpenJob[]> {
  const open = store.db
    .selectFrom('jobs')
    .leftJoin('runners', 'runners.runner_id', 'jobs.runner_id')
    .select(['job_id', 'status', 'hostname', 'jobs.instance_id', 'created_at', 'started_at'])
    .select(['last_seen_at as runner_seen_at', 'runners.instance_id as runner_instance'])
    .where('status', 'in', OPEN_JOB);
  return (runnerId === undefined ? open : open.where('jobs.runner_id', '=', runnerId)).execute();
}

/** Fails a job unless it has moved on since it was seen. `what` is what its runner did, such as `was shut down`. */
function abandon({ store }: Dependencies, seen: OpenJob, what: string): Promise<void> {
  return store.transaction(async (tx) => {
    const job = await lockJob(tx, seen.job_id);
    if (job?.status !== seen.status) return;
    const effect = job.status === 'pending' ? 'Nothing was done.' : 'A part of the work may be done.';
    await finishJob(tx, job, {
      status: 'failed',
      error: {
        code: 'unavailable',
        message: `The runner on ${job.hostname} ${what}. ${effect} Calling again is safe, and merges nothing twice.`,
        hint: `See that a runner is online on ${job.hostname}, and call again.`,
        reason: 'job_abandoned',
      },
    });
  });
}

/** A job that has not begun can still be done by the runner's next process. */
const isOrphan = ({ status, instance_id, runner_seen_at, runner_instance }: OpenJob): boolean =>
  runner_seen_at === null || (status === 'running' && instance_id !== runner_instance);

/** Call it once a runner has been removed or replaced. */
export async function abandonJobsOf(deps: Dependencies, runnerId: string, what: string): Promise<void> {
  for (const job of await openJobs(deps, runnerId)) if (isOrphan(job)) await abandon(deps, job, what);
}

/** Fails the running jobs that a heartbeat does not list. */
export async function abandonUnlistedJobs(
  deps: Dependencies,
  runnerId: string,
  listed: string[],
): Promise<void> {
  for (const job of await openJobs(deps, runnerId)) {
    if (job.started_at === null || listed.includes(job.job_id)) continue;
    if (!(await isTooRecentToMiss(deps.store.db, deps.limits, job.started_at)))
      await abandon(deps, job, 'lost track of the job');
  }
}

export async function sweepOpenJobs(deps: Dependencies, clock: SweepClock): Promise<void> {
  const pendingMs = Math.min(MAX_PENDING_MS, deps.limits.noMatchMs);
  for (const job of await openJobs(deps)) {
    if (isOrphan(job)) await abandon(deps, job, 'died');
    else if (job.status === 'pending' && clock.hasPassed(job.job_id, pendingMs, job.created_at))
      await abandon(deps, job, `did not begin the job within ${pendingMs / 1000} s`);
  }
}
