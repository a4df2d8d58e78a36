import { AppError, shellWord } from '@quarterdeck/base';
import { objectionToFile } from '../acp/permissions/policy-files.js';
import { shown } from '../git/file-names.js';
import type { Repository } from '../git/repository.js';
import { objectionToCommand } from '../worktrees/agent-rights.js';
import type { JobContext } from './job-context.js';
import type { Move } from './land.js';

const LEAVE_IT = 'Leave the merge to a person, and name the session in your answer.';

/** Why the calling agent could not run this command itself. Undefined if it could, or if a person calls. */
export async function objectionToCaller(
  words: string[],
  repository: Repository,
  { caller, shell }: JobContext,
): Promise<string | undefined> {
  if (caller?.is_sandboxed)
    return 'your session is in a sandbox, which allows no change outside its own folder';
  return caller && objectionToCommand(caller, words.map(shellWord).join(' '), repository, shell.redactor);
}

async function isIntoOwnWorktree(
  repository: Repository,
  into: string,
  { caller, worktrees }: JobContext,
): Promise<boolean> {
  const folder = caller?.folder && worktrees.containing(caller.folder);
  if (!folder || !(await repository.checkoutsOn(into)).includes(folder)) return false;
  // A sandboxed agent in another's worktree may not move that one's branch.
  return !caller.is_sandboxed || (await repository.privateOf(folder)) !== undefined;
}

/** A merge into the agent's own worktree is no more than edits there. */
async function couldEditItself(move: Move, { caller, worktrees }: JobContext): Promise<boolean> {
  const folder = caller?.folder && worktrees.containing(caller.folder);
  if (!folder) return false;
  const rules = { ...caller.permissions, folder: caller.folder! };
  for (const name of move.changes.keys())
    if (await objectionToFile('edit', `${folder}/${shown(name)}`, rules)) return false;
  return true;
}

/** Asked before anything is compared: after a conflict, the next resume would bring that branch into the sandbox. */
export async function checkSandboxMayMerge(
  repository: Repository,
  into: string,
  context: JobContext,
): Promise<void> {
  if (!context.caller?.is_sandboxed || (await isIntoOwnWorktree(repository, into, context))) return;
  throw new AppError('forbidden', 'From a sandbox you may merge only into your own worktree.', {
    hint: LEAVE_IT,
  });
}

export async function checkCallerMayMerge(
  repository: Repository,
  move: Move,
  branch: string,
  context: JobContext,
): Promise<void> {
  if (!context.caller) return;
  const isOwn = await isIntoOwnWorktree(repository, move.branch, context);
  if (isOwn && (await couldEditItself(move, context))) return;
  // A rule that allows `git merge` holds in a sandbox too, as far as its own worktree goes.
  const caller = isOwn ? { ...context.caller, is_sandboxed: false } : context.caller;
  const objection = await objectionToCaller(['git', 'merge', branch], repository, { ...context, caller });
  if (!objection) return;
  throw new AppError(
    'forbidden',
    `You may merge only what you could edit yourself, into your own worktree. Your permissions deny more (${objection}).`,
    { hint: LEAVE_IT },
  );
}
