// A runner tells of work that somebody merged with git. It holds no lock while it looks, so it first asks
// which turn the session rests after, and its news counts only if that is still so.
import { AppError } from '@quarterdeck/base';
import type { JobRequest, OutsideMerge, Worktree } from '@quarterdeck/coordinator-protocol';
import type { Kysely } from 'kysely';
import { findSession } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { sessionNotFound } from '../errors.js';
import { onlyReads, sessionIdsOf } from '../jobs/subjects.js';
import { requireRunner, type RunnerIdentity, toKnownRunner } from '../runners/known-runners.js';
import { fromJson } from '../store/documents.js';
import { OPEN_JOB, type Schema, type SessionRow } from '../store/schema.js';
import { worktreeColumns } from './record.js';

type Held = SessionRow & { worktree: string };

/** To a runner, only a session with a worktree on its machine exists. */
async function heldSession(
  db: Kysely<Schema>,
  sessionId: string,
  runner: RunnerIdentity,
  isLocal: boolean,
): Promise<Held> {
  const { hostname } = toKnownRunner(await requireRunner(db, runner)).registration;
  const session = await findSession(db, sessionId);
  if (!session?.worktree || !(isLocal || session.hostname === null || session.hostname === hostname))
    throw sessionNotFound();
  return { ...session, worktree: session.worktree };
}

/** Null while a turn, or a job that changes the worktree, is queued or under way. */
async function endedRunOf(db: Kysely<Schema>, { session_id, last_run_id }: Held): Promise<string | null> {
  const run = await db
    .selectFrom('runs')
    .select('run_id')
    .where('run_id', '=', last_run_id)
    .where('completed_at', 'is not', null)
    .executeTakeFirst();
  if (!run) return null;
  const jobs = await db.selectFrom('jobs').select('request').where('status', 'in', OPEN_JOB).execute();
  const hasJob = jobs
    .map(({ request }) => fromJson<JobRequest>(request))
    .some((request) => !onlyReads(request) && sessionIdsOf(request).includes(session_id));
  return hasJob ? null : run.run_id;
}

export async function restingAfter(
  { store: { db }, isLocal }: Dependencies,
  sessionId: string,
  runner: RunnerIdentity,
): Promise<string | null> {
  return endedRunOf(db, await heldSession(db, sessionId, runner, isLocal));
}

export function reportOutsideMerge(
  { store, isLocal }: Dependencies,
  sessionId: string,
  runner: RunnerIdentity,
  { run_id, path, commit }: OutsideMerge,
): Promise<void> {
  return store.transaction(async (tx) => {
    await tx.lockTreeOfSession(sessionId);
    const session = await heldSession(tx.db, sessionId, runner, isLocal);
    const worktree = fromJson<Worktree>(session.worktree);
    // The runner may have the worktree of a deleted namesake.
    if (worktree.path !== path) throw sessionNotFound();
    if ((await endedRunOf(tx.db, session)) !== run_id)
      throw new AppError('conflict', 'The session has been at work since.', {
        hint: 'Look at its worktree again once it is at rest.',
      });
    if (worktree.merged_commit) return;
    await tx.writeTogether(
      tx.db
        .updateTable('sessions')
        .set({
          ...worktreeColumns({ ...worktree, merged_commit: commit }),
          merged_at: tx.now,
          settled_run_id: run_id,
        })
        .where('session_id', '=', sessionId),
    );
    tx.announce({ kind: 'session_updated', sessionId });
  });
}
