import { AppError } from '@quarterdeck/base';
import type { AncestorRights, JobReport, JobSession } from '@quarterdeck/coordinator-protocol';
import type { Shell } from '../checks/run-command.js';
import type { SessionWorktree } from '../worktrees/session-worktree.js';
import type { Worktrees } from '../worktrees/worktrees.js';

/** What every job works with. */
export interface JobContext {
  worktrees: Worktrees;
  /** Its signal aborts when the runner shuts down. */
  shell: Shell;
  hostname: string;
  /** Where this runner alone keeps the checkouts of merges. */
  scratch: string;
  /** Set if an agent asks. */
  caller: AncestorRights | undefined;
  /** Whether a run works in this folder. */
  isInUse: (folder: string) => boolean;
  /** Tells the coordinator, without waiting. */
  progress: (news: Pick<JobReport, 'activity' | 'result' | 'worktrees'>) => void;
}

/** Another job lets go of a session within this, unless it runs a check. */
const LOCK_WAIT_MS = 5000;

/** Does something with a session's worktree while no turn and no other job can. */
export async function withWorktree<T>(
  found: SessionWorktree,
  session: JobSession,
  { worktrees, shell, isInUse }: JobContext,
  work: (worktree: SessionWorktree) => Promise<T>,
): Promise<T> {
  const { session_id } = session;
  const busy = (what: string): AppError =>
    new AppError('conflict', what, {
      hint: 'Wait for that to end, or stop it, then try again.',
      retryable: true,
    });
  if (session.is_busy) throw busy(`Session ${session_id} is still at work.`);
  const lock = await worktrees.lock(found.record.project, session_id, {
    signal: shell.signal,
    waitMs: LOCK_WAIT_MS,
  });
  if (!lock) throw busy(`A turn or a merge of session ${session_id} is under way.`);
  try {
    if (isInUse(found.record.path))
      throw busy(`Another session is at work in the worktree of ${session_id}.`);
    // Whoever had the lock may have changed the record.
    return await work(found.reread());
  } finally {
    lock.release();
  }
}

/** Why a session has neither a worktree nor a branch. */
export function whyGone({ session_id, worktree }: JobSession): AppError {
  if (worktree?.kept_ref)
    return new AppError(
      'not_found',
      `Session ${session_id} was discarded, and ${worktree.kept_ref} keeps its work.`,
      {
        hint: `To get it back, run \`git branch NAME ${worktree.kept_ref}\` in its repository.`,
      },
    );
  const what = !worktree
    ? 'has no worktree'
    : worktree.removed
      ? 'changed nothing'
      : 'has no worktree or branch any more';
  return new AppError('not_found', `Session ${session_id} ${what}.`, {
    hint: worktree
      ? 'Resume it for further work.'
      : 'Start a session with worktree for work that is to be merged.',
  });
}
