// An agent may switch branches, detach HEAD or reset. These follow it, so that its work is found.
import { AppError } from '@quarterdeck/base';
import type { SessionWorktree, Work } from './session-worktree.js';

/** Puts a detached HEAD that has commits of its own on a branch, and notes the branch. */
export async function settleBranch(worktree: SessionWorktree, { status }: Work): Promise<void> {
  const { record, repository } = worktree;
  const { head } = status;
  if (!status.branch && head && !worktree.isRebasing) {
    const tip = await repository.tipOf(record.ownBranch);
    const isFree = (await repository.checkoutsOn(record.ownBranch)).length === 0;
    const isAhead = isFree && (!tip || (await repository.isAncestor(tip, head)));
    const branch = isAhead ? record.ownBranch : `${record.ownBranch}-${head.slice(0, 8)}`;
    const git = await worktree.git();
    await git.run('update-ref', `refs/heads/${branch}`, head, (await repository.tipOf(branch)) ?? '');
    await git.run('symbolic-ref', 'HEAD', `refs/heads/${branch}`);
    status.branch = branch;
  }
  if (status.branch && status.branch !== record.branch) worktree.save({ branch: status.branch });
}

/** Moves the worktree's branch to a commit of its uncommitted work. The files stay as they are. */
export async function adoptCommit(worktree: SessionWorktree, work: Work, commit: string): Promise<void> {
  if (commit === work.head) return;
  const { branch, head } = work.status;
  const others = branch ? await worktree.repository.checkoutsOn(branch) : [];
  const other = others.find((folder) => folder !== worktree.record.path);
  if (other)
    throw new AppError(
      'conflict',
      `Its branch ${branch} is also checked out in ${other}, so nothing can be committed on it.`,
      {
        hint: 'Switch that checkout to another branch, then try again.',
      },
    );
  const git = await worktree.git();
  // With the old commit named, git refuses if somebody has committed meanwhile.
  await git.run('update-ref', '-m', 'commit: work that the agent left', 'HEAD', commit, head ?? '');
  await git.run('read-tree', '--reset', commit);
  if (work.parents.length > 1) await git.run('merge', '--quit');
  await (await worktree.privateRepository())?.sync();
}

/** Deletes the branch that we made, unless it is checked out, has moved, or nothing else keeps its commit. */
export async function deleteOwnBranch(
  { record, repository }: SessionWorktree,
  tip: string,
): Promise<boolean> {
  const ref = `refs/heads/${record.ownBranch}`;
  const { git } = repository;
  const [checkouts, unkept] = await Promise.all([
    repository.checkoutsOn(record.ownBranch),
    git.run('rev-list', '-1', tip, '--not', `--exclude=${ref}`, '--all', '--'),
  ]);
  if (checkouts.length > 0 || unkept) return false;
  return git.run('update-ref', '--no-deref', '-d', ref, tip).then(
    () => true,
    () => false,
  );
}
