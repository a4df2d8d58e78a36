import { AppError, isAppError } from '@quarterdeck/base';
import type { JobResult, JobSession, MergeResult } from '@quarterdeck/coordinator-protocol';
import { lockIn } from '../git/repository.js';
import { failureText } from '../turn/failure-text.js';
import type { SessionWorktree } from '../worktrees/session-worktree.js';
import { type JobContext, whyGone, withWorktree } from './job-context.js';
import { Merge, type Queue, type Row } from './merge.js';

/** The session has neither a worktree nor a branch. */
async function withoutWork(session: JobSession, { repository }: SessionWorktree, into: string): Promise<Row> {
  const gone = whyGone(session);
  const { kept_ref, merged_commit } = session.worktree ?? {};
  if (!kept_ref && !merged_commit) return { outcome: 'nothing_to_merge', message: gone.message };
  const tip = await repository.tipOf(into);
  if (!merged_commit || !tip || !(await repository.isAncestor(merged_commit, tip))) throw gone;
  return { outcome: 'nothing_to_merge', message: `It was merged as ${merged_commit}, which ${into} has.` };
}

async function mergeSession(
  session: JobSession,
  queue: Queue,
  context: JobContext,
  row: MergeResult,
): Promise<Row> {
  const found = await context.worktrees.find(session);
  if (!found && session.is_busy)
    throw new AppError('conflict', `Session ${session.session_id} is still at work.`, {
      hint: 'Wait for it, then merge again.',
    });
  if (!found) return { outcome: 'nothing_to_merge', message: whyGone(session).message };
  const into = (row.into = queue.into?.replace(/^refs\/heads\//, '') ?? found.record.target ?? null);
  if (!into)
    throw new AppError('invalid_input', 'The session started from no local branch.', {
      hint: 'Pass the branch to merge into as into.',
    });
  context.progress({ activity: `Merging ${session.session_id} into ${into}, once it is its turn.` });
  const lock = await lockIn(found.record.project, `merge ${into}`, context.shell);
  try {
    return await withWorktree(found, session, context, async (worktree) => {
      const work = await worktree.read();
      return work
        ? new Merge(worktree, work, session, into, queue, context).run()
        : withoutWork(session, worktree, into);
    });
  } finally {
    lock?.release();
  }
}

/** Merges sessions in order. One that cannot be merged does not hold up the rest. */
export async function merge(
  sessions: JobSession[],
  { into, dry_run }: { into?: string | null; dry_run: boolean },
  context: JobContext,
): Promise<JobResult<'merge'>> {
  const queue: Queue = { into, imagined: dry_run ? new Map() : undefined };
  const results: MergeResult[] = [];
  for (const session of sessions) {
    const { session_id } = session;
    const row: MergeResult = {
      session_id,
      outcome: 'blocked',
      commit: null,
      conflicts: [],
      into: null,
      message: '',
      check: null,
    };
    const settled = await mergeSession(session, queue, context, row).catch((error: unknown): Row => {
      context.shell.signal.throwIfAborted();
      const details: Pick<Row, 'blocking_files' | 'needs_resume'> =
        (isAppError(error) && error.details) || {};
      const { blocking_files, needs_resume } = details;
      return { outcome: 'blocked', message: failureText(error), blocking_files, needs_resume };
    });
    results.push({ ...row, ...settled });
    context.progress({ result: { results: [...results] } });
  }
  return { results };
}
