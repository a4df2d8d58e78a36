import { type Job, JOB_RESULTS } from '@quarterdeck/coordinator-protocol';
import type { Kysely } from 'kysely';
import { type Caller, isAdmin, ownersOf } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import type { WatchOptions } from '../store/changes.js';
import { type JobRow, OPEN_JOB, type Schema } from '../store/schema.js';
import { jobView } from '../store/views.js';
import { jobNotFound } from './errors.js';

const maySeeJob = (caller: Caller, { caller_path, owner }: JobRow): boolean =>
  caller.session ? caller_path === caller.session.path : owner === caller.owner || isAdmin(caller);

/** Returns as soon as the job has ended, or else when the wait is over. An agent sees only its own jobs. */
export async function getJob(
  { store }: Dependencies,
  caller: Caller,
  jobId: string,
  wait: WatchOptions,
): Promise<Job> {
  const read = async (): Promise<Job> => {
    const job = await store.db.selectFrom('jobs').selectAll().where('job_id', '=', jobId).executeTakeFirst();
    if (!job || !maySeeJob(caller, job)) throw jobNotFound();
    return jobView(job);
  };
  const job = await store.feed.readUntil(read, ({ status }) => !OPEN_JOB.includes(status), {
    ...wait,
    wakeOn: (change) => change.kind === 'job_ended' && change.jobId === jobId,
  });
  return job.request.kind === 'list' && !isAdmin(caller) ? withOwnWorktrees(store.db, caller, job) : job;
}

/** A runner knows no owners, and lists all that its machine holds. */
async function withOwnWorktrees(db: Kysely<Schema>, caller: Caller, job: Job): Promise<Job> {
  const all = JOB_RESULTS.list.safeParse(job.result).data?.worktrees;
  if (!all) return { ...job, result: null };
  const owners = await ownersOf(db, [...new Set(all.map(({ session_id }) => session_id))]);
  const worktrees = all.filter(({ session_id }) => owners.get(session_id) === caller.owner);
  return { ...job, result: { worktrees } };
}
