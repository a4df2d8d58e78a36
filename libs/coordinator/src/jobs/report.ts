import type {
  CoordinatorError,
  JobReport,
  JobRequest,
  WorktreeSummary,
} from '@quarterdeck/coordinator-protocol';
import { sql } from 'kysely';
import type { Dependencies } from '../dependencies.js';
import { requireRunner, type RunnerIdentity } from '../runners/known-runners.js';
import { fromJson, toJson } from '../store/documents.js';
import { type JobRow, OPEN_JOB } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { worktreeColumns } from '../worktrees/record.js';
import { jobConflict, jobNotFound } from './errors.js';
import { finishJob, lockJob } from './finish.js';
import { sessionIdsOf } from './subjects.js';

const UNEXPLAINED: CoordinatorError = {
  code: 'upstream',
  message: 'The runner failed the job, and gave no reason.',
  hint: "The runner's log may have the cause.",
};

/** Takes a runner's report on its job. Success of the first `running` is its permission to begin. */
export function reportJob(
  { store, isLocal }: Dependencies,
  jobId: string,
  identity: RunnerIdentity,
  { status, activity, result, error, worktrees }: JobReport,
): Promise<void> {
  return store.transaction(async (tx) => {
    const { runner_id, instance_id } = await requireRunner(tx.db, identity);
    const job = await lockJob(tx, jobId);
    if (!job) throw jobNotFound();
    if (job.runner_id !== runner_id) throw jobConflict('This runner does not hold the job.');
    if (!OPEN_JOB.includes(job.status)) {
      if (job.is_reported && job.status === status) return;
      throw jobConflict(`The job has ${job.status} already.`);
    }
    await tx.writeTogether(
      tx.db
        .updateTable('jobs')
        .set({
          status: 'running',
          instance_id: job.instance_id ?? instance_id,
          started_at: job.started_at ?? tx.now,
          activity,
          result: result === undefined ? undefined : toJson(result),
          error: error === undefined ? undefined : toJson(error),
        })
        .where('job_id', '=', jobId),
    );
    if (worktrees?.length) await recordWorktrees(tx, job, worktrees, isLocal);
    if (status === 'running') return;
    if (status === 'completed') await settle(tx, job);
    const cause = error ?? fromJson<CoordinatorError>(job.error) ?? UNEXPLAINED;
    await finishJob(tx, job, { status, error: status === 'failed' ? cause : null, isReported: true });
  });
}

/** A turn that is still under way is not settled by what was done with the one before it. */
const ENDED_RUN_ID = sql<string | null>`(select run_id from runs
  where run_id = sessions.last_run_id and completed_at is not null)`;

/** A session that was published or discarded needs nobody until its next turn, even if it had no worktree. */
async function settle(tx: Transaction, job: JobRow): Promise<void> {
  const request = fromJson<JobRequest>(job.request);
  if (request.kind !== 'publish' && request.kind !== 'discard') return;
  await tx.lockTreeOfSession(request.session_id);
  await tx.writeTogether(
    tx.db
      .updateTable('sessions')
      .set({ settled_run_id: ENDED_RUN_ID })
      .where('session_id', '=', request.session_id),
  );
}

/** Only for the job's own sessions, and not for a namesake of a deleted one that lives on another machine. */
async function recordWorktrees(
  tx: Transaction,
  job: JobRow,
  worktrees: NonNullable<JobReport['worktrees']>,
  isLocal: boolean,
): Promise<void> {
  const ids = sessionIdsOf(fromJson<JobRequest>(job.request));
  if (ids.length === 0) return;
  const sessions = await tx.db
    .selectFrom('sessions')
    .select(['session_id', 'root_id', 'hostname', 'worktree_summary'])
    .where('session_id', 'in', ids)
    .where('wants_worktree', '=', 1)
    // Two reports lock their trees in the same order.
    .orderBy('root_id')
    .execute();
  for (const { session_id, root_id, hostname, worktree_summary } of sessions) {
    const worktree = worktrees.findLast((each) => each.session_id === session_id)?.worktree;
    if (!worktree || !(isLocal || hostname === null || hostname === job.hostname)) continue;
    const { merged_commit } = worktree;
    const isNewlyMerged =
      merged_commit && merged_commit !== fromJson<WorktreeSummary>(worktree_summary)?.merged_commit;
    const merged = isNewlyMerged && { merged_at: tx.now, settled_run_id: ENDED_RUN_ID };
    await tx.lock(root_id);
    await tx.writeTogether(
      tx.db
        .updateTable('sessions')
        .set({ ...worktreeColumns(worktree), ...merged })
        .where('session_id', '=', session_id),
    );
    tx.announce({ kind: 'session_updated', sessionId: session_id });
  }
}
