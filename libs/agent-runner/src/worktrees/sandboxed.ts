// What a sandbox adds to the opening of a worktree.
import { AppError } from '@quarterdeck/base';
import type { SandboxRules } from '@quarterdeck/coordinator-protocol';
import { Git } from '../git/git.js';
import { placeOf, type ProjectPlace } from '../git/repository.js';
import { passOverRefusedPack } from '../sandbox/take-pack.js';
import type { SessionWorktree } from './session-worktree.js';
import type { KnownSession, Worktrees } from './worktrees.js';

export interface WorktreeSandbox {
  rules: SandboxRules;
  /** What the session's parent may write, if that one is sandboxed. */
  parentFolder?: string;
}

/** A child's worktree may show nothing that its sandboxed parent cannot see. */
export async function checkChildsPlace(
  { env }: Worktrees,
  { worktree: stored, worktree_plan: plan }: KnownSession,
  project: ProjectPlace,
  parentFolder: string,
): Promise<void> {
  const refuse = (what: string, hint: string): AppError =>
    new AppError('forbidden', `A child of a sandboxed session ${what}.`, {
      hint,
      reason: 'sandbox_inherited',
    });
  // A repository further in would be the agent's own, whose settings and links could lead anywhere.
  if (project.checkout !== parentFolder || project.gitFolder !== (await placeOf(env, parentFolder)).gitFolder)
    throw refuse(`can have a worktree only of the checkout at ${parentFolder}`, 'Start it without worktree.');
  if (stored) return;
  if (plan?.branch) throw refuse('cannot name its branch', 'Leave out branch.');
  if (!plan?.base) return;
  const git = new Git({ cwd: parentFolder, env });
  const { status } = await git.finish(['merge-base', '--is-ancestor', plan.base, 'HEAD'], {
    accepted: [0, 1, 128],
  });
  if (status !== 0)
    throw refuse(
      "can start only from a commit in its parent's history",
      'Leave out base, or name such a commit.',
    );
}

/** Notes the turn's rules. A worktree that was made without a sandbox is in one from now on. */
export async function takeSandbox(
  worktree: SessionWorktree,
  sandbox: WorktreeSandbox | undefined,
): Promise<void> {
  const { record } = worktree;
  if (!sandbox && record.sandbox)
    throw new AppError('forbidden', 'Its worktree was made for a sandbox, and this turn has none.', {
      hint: 'Put `sandbox` back in its blueprint or profile.',
    });
  if (!sandbox) return;
  const { rules, parentFolder } = sandbox;
  if (!record.sandbox && record.branch !== record.ownBranch)
    throw new AppError(
      'conflict',
      `The session is on ${record.branch}, a branch that a sandbox may not move.`,
      {
        hint: 'Merge its work and start a new session.',
      },
    );
  record.sandbox = { ...rules, isInherited: parentFolder !== undefined };
  await (await worktree.privateRepository())?.sync().catch(passOverRefusedPack);
}
