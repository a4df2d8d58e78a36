import type { CoordinatorError, JobRequest } from '@quarterdeck/coordinator-protocol';
import { fromJson, toJson } from '../store/documents.js';
import type { JobRow } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { onlyReads } from './subjects.js';

/**
 * A read's result holds a diff and is soon out of date. A change's may be the only record of what it did.
 * @limit How long a job that only reads is kept after its end. It is then a 404.
 */
const KEEP_READ_MS = 10 * 60_000;
/** @limit How long a merge, publish or discard is kept after its end. Its `merge_id` is then unknown. */
const KEEP_CHANGE_MS = 24 * 60 * 60_000;

interface JobEnding {
  status: 'completed' | 'failed';
  error?: CoordinatorError | null;
  /** It was the runner that ended the job. */
  isReported?: boolean;
}

export function lockJob(tx: Transaction, jobId: string): Promise<JobRow | undefined> {
  const query = tx.db.selectFrom('jobs').selectAll().where('job_id', '=', jobId);
  return query.modifyEnd(tx.rowLock('for update')).executeTakeFirst();
}

/** The only way in which a job ends. The result that it has by then stays. */
export async function finishJob(
  tx: Transaction,
  { job_id, request }: JobRow,
  { status, error, isReported = false }: JobEnding,
): Promise<void> {
  const kept_until = tx.now + (onlyReads(fromJson<JobRequest>(request)) ? KEEP_READ_MS : KEEP_CHANGE_MS);
  await tx.writeTogether(
    tx.db
      .updateTable('jobs')
      .set({ status, error: toJson(error), is_reported: Number(isReported), activity: null, kept_until })
      .where('job_id', '=', job_id),
  );
  tx.announce({ kind: 'job_ended', jobId: job_id });
}
