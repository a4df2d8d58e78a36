import fs from 'node:fs';
import { clip } from '@quarterdeck/base';
import { addCheckout, removeCheckout } from '../git/checkouts.js';
import { fillSubmodules } from '../git/submodules.js';
import { removePrivate } from '../sandbox/private-records.js';
import { deleteOwnBranch } from './branches.js';
import { timed } from './prepare.js';
import type { SessionWorktree } from './session-worktree.js';

/** Removes a worktree in which there is no work, with its branch and its record. */
export async function removeUnused(worktree: SessionWorktree, isAbandoned = false): Promise<void> {
  const { record, repository } = worktree;
  if (repository.gitFolderOf(record.path)) await removeCheckout(record.project.gitFolder, record.path);
  await removePrivate(repository.machine, record.path);
  // A set-up that failed may have made a commit.
  if (
    isAbandoned &&
    record.branch === record.ownBranch &&
    (await repository.checkoutsOn(record.ownBranch)).length === 0
  ) {
    const tip = await repository.tipOf(record.ownBranch);
    if (tip && tip !== record.base)
      await repository.git.run('update-ref', `refs/heads/${record.ownBranch}`, record.base, tip);
  }
  await deleteOwnBranch(worktree, record.base);
  worktree.forget();
}

/**
 * Makes the checkout, on `existing` if the session still has a branch and otherwise on a new one at the base.
 * Gives warnings.
 */
export async function createCheckout(
  worktree: SessionWorktree,
  { existing, runsHooks, signal }: { existing: string | undefined; runsHooks: boolean; signal: AbortSignal },
): Promise<string[]> {
  const { record, repository } = worktree;
  const { path: folder, ownBranch, base, project } = record;
  if (record.isBeingMade && repository.gitFolderOf(folder)) await removeCheckout(project.gitFolder, folder);
  const branch = existing ?? ownBranch;
  const fresh = { preparedWith: undefined, copied: [], byproducts: [], commandTimes: [], conflicted: [] };
  worktree.save({ ...fresh, branch, isBeingMade: true, isUnused: true });
  const args = existing ? [existing] : ['--no-track', '-b', ownBranch, base];
  const warnings = await timed(worktree, async () => {
    const hookFailure = await addCheckout(repository, folder, { args, runsHooks, signal });
    const hasSubmodules = fs.existsSync(`${folder}/.gitmodules`);
    if (record.sandbox)
      await repository.confine(folder, (existing && (await repository.tipOf(existing))) || base, ownBranch);
    return [
      ...(hookFailure
        ? [
            `The repository's post-checkout hook failed, and the session went on without it: ${clip(hookFailure, 500).replace(/\.$/, '')}.`,
          ]
        : []),
      ...(hasSubmodules ? await fillSubmodules(repository, await worktree.git(), { signal }) : []),
    ];
  });
  worktree.save({ isBeingMade: false });
  if (fs.existsSync(worktree.cwd)) return warnings;
  worktree.makeCwd();
  return [
    ...warnings,
    `${project.prefix} has no file in the commit that the session started from, so the agent began in an empty folder. Commit its files, or name them in copy.`,
  ];
}
