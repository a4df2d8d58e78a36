import type { Job } from '@quarterdeck/coordinator-protocol';
import { type Caller, isOperator } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import type { WatchOptions } from '../store/changes.js';
import { OPEN_JOB } from '../store/schema.js';
import { jobView } from '../store/views.js';
import { jobNotFound } from './errors.js';

/** Returns as soon as the job has ended, or else when the wait is over. An agent sees only its own jobs. */
export function getJob(
  { store }: Dependencies,
  caller: Caller,
  jobId: string,
  wait: WatchOptions,
): Promise<Job> {
  const read = async (): Promise<Job> => {
    const job = await store.db.selectFrom('jobs').selectAll().where('job_id', '=', jobId).executeTakeFirst();
    if (!job || !(isOperator(caller) || job.caller_path === caller.session?.path)) throw jobNotFound();
    return jobView(job);
  };
  return store.feed.readUntil(read, ({ status }) => !OPEN_JOB.includes(status), {
    ...wait,
    wakeOn: (change) => change.kind === 'job_ended' && change.jobId === jobId,
  });
}
