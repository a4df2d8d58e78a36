import fs from 'node:fs';
import { AppError, isAppError, messageOf, toAppError } from '@quarterdeck/base';
import type { Lock } from '@quarterdeck/database';
import type { ProjectPlace } from '../git/repository.js';
import { createCheckout, removeUnused } from './create.js';
import { worktreesIn } from './names.js';
import { type Recipe, type RecipeContext, recipeOf } from './recipe.js';
import { checkChildsPlace, takeSandbox, type WorktreeSandbox } from './sandboxed.js';
import type { SessionWorktree } from './session-worktree.js';
import { checkNewBranch, startPointOf } from './start-point.js';
import type { KnownSession, Worktrees } from './worktrees.js';

export interface Opened {
  worktree: SessionWorktree;
  recipe: Recipe;
  /** Keeps merges and other runners out, until the turn has ended. */
  lock: Lock;
  /** It has just been made, and holds no earlier work. */
  isFresh: boolean;
  warnings: string[];
  /** For the transcript. */
  notices: string[];
}

type Session = KnownSession & { project_dir: string; sandbox?: WorktreeSandbox };
type Context = RecipeContext & { signal: AbortSignal };

/** Gives a session its worktree for a turn, and makes it if need be. A failure leaves nothing new behind. */
export async function openWorktree(
  worktrees: Worktrees,
  session: Session,
  context: Context,
): Promise<Opened> {
  let hint = 'It takes git and a repository with a commit; otherwise start without worktree.';
  let lock: Lock | undefined;
  try {
    const project = await worktrees.placeOf(session.project_dir);
    if (session.sandbox?.parentFolder)
      await checkChildsPlace(worktrees, session, project, session.sandbox.parentFolder);
    lock = (await worktrees.lock(project, session.session_id, context))!;
    fs.mkdirSync(worktreesIn(worktrees.home), { recursive: true, mode: 0o700 });
    const recorded = await worktrees.recorded(session);
    if (recorded && recorded.record.project.gitFolder !== project.gitFolder)
      throw new AppError('conflict', `This session's id has a worktree of ${recorded.record.project.root}.`, {
        hint: 'Discard it with discard_agent_sessions, or start a session with another id.',
      });
    const { worktree, notice } = recorded ? { worktree: recorded } : await worktrees.draft(session, project);
    hint = `Remove that cause, then try again. The repository and ${worktrees.root} must be writable, with space on their disks.`;
    const opened = await bringBack(
      worktree,
      { ...session, project, isRecorded: Boolean(recorded) },
      worktrees,
      context,
    );
    return { ...opened, worktree, lock, notices: [...(notice ? [notice] : []), ...opened.notices] };
  } catch (error) {
    lock?.release();
    context.signal.throwIfAborted();
    const explained = toAppError(error);
    const cause = messageOf(explained ?? error).replace(/\.$/, '');
    const code = isAppError(error) ? error.code : 'not_configured';
    throw new AppError(code, `No worktree of ${session.project_dir} could be made: ${cause}.`, {
      hint: explained?.hint ?? hint,
      cause: error,
    });
  }
}

async function bringBack(
  worktree: SessionWorktree,
  session: Session & { project: ProjectPlace; isRecorded: boolean },
  worktrees: Worktrees,
  context: Context,
): Promise<Pick<Opened, 'recipe' | 'isFresh' | 'warnings' | 'notices'>> {
  const { record, repository } = worktree;
  const { worktree: stored, worktree_plan: plan, project, isRecorded } = session;
  await takeSandbox(worktree, session.sandbox);
  if (worktree.gitFolder) {
    // An earlier version's resume deleted the branch under this worktree, and only when it stood at the base.
    const { ownBranch, base } = record;
    if (
      !isRecorded &&
      !(await repository.tipOf(ownBranch)) &&
      (await repository.checkoutsOn(ownBranch)).length > 0
    )
      await repository.git.run('branch', '--no-track', ownBranch, base);
    const recipe = await recipeOf(worktree, plan, context);
    worktree.save();
    worktree.makeCwd();
    return { recipe, isFresh: false, warnings: [], notices: [] };
  }

  const isNew = !isRecorded && (!stored || stored.removed);
  if (plan?.branch && isNew) await checkNewBranch(repository, plan.branch, stored?.base);
  const left = isRecorded || stored || !plan?.branch ? await worktree.read() : undefined;
  const hadWork = isNew ? Boolean(stored?.kept_ref) : !record.isBeingMade;
  const [warnings, notices]: [string[], string[]] = [[], []];
  if (!left && hadWork) {
    // At the old base the agent would find neither its merged work nor anybody else's.
    const target = await worktree.target();
    const start = await startPointOf(repository, project, target && `refs/heads/${target.branch}`);
    Object.assign(record, start, { check: undefined, isBehind: false, shared: [] });
    const afresh = `The session's worktree and branch were gone, so it began afresh at the tip of ${start.target ?? 'the project'}.`;
    if (stored?.kept_ref && !stored.merged_commit)
      warnings.push(`${afresh} Its discarded work is in ${stored.kept_ref}.`);
    else notices.push(afresh);
  }
  const recipe = await recipeOf(worktree, plan, context);
  const isFresh = (left?.head ?? record.base) === record.base;
  // Hooks may run what is checked out, so they run only on a commit that a person chose.
  const runsHooks =
    isFresh && !record.sandbox && !plan?.started_by && !worktrees.containing(project.checkout);
  try {
    warnings.push(
      ...(await createCheckout(worktree, {
        existing: left?.status.branch,
        runsHooks,
        signal: context.signal,
      })),
    );
  } catch (error) {
    if (isFresh) await removeUnused(worktree).catch(() => undefined);
    throw error;
  }
  return { recipe, isFresh, warnings, notices };
}
