import { clip } from '@quarterdeck/base';
import type { ClaimedJob, JobRequest, JobSession, Worktree } from '@quarterdeck/coordinator-protocol';
import { type Kysely, type SelectQueryBuilder, sql } from 'kysely';
import type { Dependencies } from '../dependencies.js';
import { type AgentRights, rightsFor } from '../rights.js';
import type { KnownRunner } from '../runners/known-runners.js';
import { startParametersOf } from '../runs/start-parameters.js';
import { fromJson } from '../store/documents.js';
import type { Schema } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { planFor } from '../worktrees/plan.js';
import { doesJobs } from './route.js';
import { sessionIdsOf } from './subjects.js';

/** A job is offered until its runner says that it has begun, since the reply that carried it may have been lost. */
const REPEAT_OFFER_MS = 3000;
const MAX_TASK_LENGTH = 500;

export function dueJobs(
  db: Kysely<Schema>,
  runnerId: string,
): SelectQueryBuilder<Schema, 'jobs', { job_id: string }> {
  return (
    db
      .selectFrom('jobs')
      .select('job_id')
      .where('status', '=', 'pending')
      .where('runner_id', '=', runnerId)
      // A time in the future means that the clock was set back.
      .where(sql`abs(coalesce(offered_at, 0) - ${Date.now()})`, '>', REPEAT_OFFER_MS)
  );
}

/** Hands over the runner's oldest job, with its sessions as they are now. */
export async function offerJob(
  { store }: Dependencies,
  runner: KnownRunner,
): Promise<ClaimedJob | undefined> {
  if (!doesJobs(runner)) return undefined;
  const job = await store.transaction((tx) => {
    const oldest = dueJobs(tx.db, runner.runner_id).orderBy('seq').limit(1);
    return tx.db
      .updateTable('jobs')
      .set({ offered_at: tx.now })
      .where('job_id', '=', oldest.modifyEnd(tx.rowLock('for update skip locked')))
      .returning(['job_id', 'request', 'caller_rights'])
      .executeTakeFirst();
  });
  if (!job) return undefined;
  const request = fromJson<JobRequest>(job.request);
  const sessions: JobSession[] = [];
  for (const id of sessionIdsOf(request)) sessions.push(await jobSession(store.db, runner, id));
  const rights = fromJson<AgentRights>(job.caller_rights);
  return { job_id: job.job_id, request, sessions, caller: rights ? rightsFor(runner, rights) : undefined };
}

/** Lets the runner's next poll have the jobs whose offer cannot have reached it. */
export async function offerAgain(tx: Transaction, runnerId: string): Promise<void> {
  const pending = tx.db.updateTable('jobs').where('status', '=', 'pending').where('runner_id', '=', runnerId);
  await tx.writeTogether(pending.set({ offered_at: null }));
  tx.announce({ kind: 'command', runnerId });
}

async function jobSession(db: Kysely<Schema>, runner: KnownRunner, session_id: string): Promise<JobSession> {
  const session = await db
    .selectFrom('sessions')
    .innerJoin('runs', 'runs.run_id', 'sessions.last_run_id')
    .select(['sessions.project_dir', 'sessions.wants_worktree', 'worktree', 'worktree_options'])
    .select(['title', 'reference', 'blueprint', 'completed_at'])
    .where('sessions.session_id', '=', session_id)
    .executeTakeFirst();
  if (!session) return { session_id };
  const { project_dir, title, reference, worktree_options, blueprint } = session;
  const prompt = (await startParametersOf(db, session_id))?.prompt;
  return {
    session_id,
    project_dir,
    worktree: fromJson<Worktree>(session.worktree) ?? undefined,
    worktree_plan: session.wants_worktree ? planFor(runner, worktree_options, blueprint) : undefined,
    is_busy: session.completed_at === null,
    title,
    reference,
    task: typeof prompt === 'string' ? clip(prompt.trim(), MAX_TASK_LENGTH) : undefined,
  };
}
