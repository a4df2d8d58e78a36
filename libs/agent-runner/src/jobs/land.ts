// Moves a branch forward without harming the files of whoever has it checked out.
import fs from 'node:fs';
import path from 'node:path';
import { AppError, clip, messageOf } from '@quarterdeck/base';
import { nameFiles, shown } from '../git/file-names.js';
import type { Git } from '../git/git.js';
import type { Repository } from '../git/repository.js';
import { SAFE_MERGE } from '../worktrees/merge-target.js';
import { MAX_NAMED } from './changes.js';
import { filesInTheWay } from './files-in-the-way.js';

export interface Move {
  branch: string;
  from: string;
  to: string;
  /** Raw names, each with git's letter for its change. */
  changes: Map<string, string>;
}

const UNFINISHED = {
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  'rebase-apply': 'rebase',
};

/** The branch that a checkout is rebasing, for which git lists it as detached. */
const rebasedIn = (gitFolder: string): string | undefined =>
  ['rebase-merge', 'rebase-apply']
    .map((name) => path.join(gitFolder, name, 'head-name'))
    .filter((file) => fs.existsSync(file))
    .map((file) => fs.readFileSync(file, 'utf8').trim())[0];

/** Throws if something of the user's stands in the way. Gives git in the branch's checkout, if it has one. */
export async function checkWayIsClear(repository: Repository, move: Move): Promise<Git | undefined> {
  const { branch } = move;
  const checkouts = (await repository.checkouts()).flatMap((checkout) => {
    const gitFolder = repository.gitFolderOf(checkout.folder);
    const isOnIt =
      gitFolder && (checkout.branch === branch || rebasedIn(gitFolder) === `refs/heads/${branch}`);
    return isOnIt ? [{ ...checkout, gitFolder }] : [];
  });
  const [checkout, second] = checkouts;
  if (!checkout) return undefined;
  const { folder, gitFolder } = checkout;
  if (second)
    throw new AppError('conflict', `${branch} is checked out both in ${folder} and in ${second.folder}.`, {
      hint: 'Switch one of them to another branch, then merge again.',
    });
  const unfinished = checkout.branch
    ? Object.entries(UNFINISHED).find(([file]) => fs.existsSync(path.join(gitFolder, file)))?.[1]
    : 'rebase';
  if (unfinished)
    throw new AppError('conflict', `A ${unfinished} of ${branch} is unfinished in ${folder}.`, {
      hint: 'Finish or abort it, then merge again.',
    });
  const git = await repository.gitIn(folder);
  const blocking = await filesInTheWay(git, move.changes);
  if (blocking.length === 0) return git;
  throw new AppError(
    'conflict',
    `The merge would overwrite uncommitted, untracked or ignored files in ${folder}: ${nameFiles(blocking)}.`,
    {
      hint: 'Commit, stash or move them, then merge again.',
      details: { blocking_files: blocking.slice(0, MAX_NAMED).map(shown) },
    },
  );
}

/**
 * Returns false, with nothing changed, if the branch is no longer where the merge began.
 * @param checkout What `checkWayIsClear` has just given.
 */
export async function land(repository: Repository, move: Move, checkout: Git | undefined): Promise<boolean> {
  const { branch, from, to } = move;
  const ref = `refs/heads/${branch}`;
  // `git merge` moves whichever branch is current.
  const [tip, current] = await Promise.all([
    repository.tipOf(branch),
    // A sandboxed session's branch follows its HEAD, whatever that is called in there.
    checkout && !checkout.confinement ? checkout.ask('symbolic-ref', '-q', 'HEAD') : ref,
  ]);
  if (tip !== from || current !== ref) return false;
  const options = { env: { GIT_REFLOG_ACTION: 'quarterdeck merge' } };
  // Unlike update-ref, fetch refuses a branch that somebody has checked out meanwhile.
  const moving = checkout
    ? checkout
        .with({ ...options, settings: [[`branch.${branch}.mergeOptions`, '']] })
        .run(...SAFE_MERGE, '--ff-only', to)
    : repository.git
        .with(options)
        .run(
          'fetch',
          '--quiet',
          '--no-tags',
          '--no-prune',
          '--no-recurse-submodules',
          '--no-write-fetch-head',
          repository.place.gitFolder,
          `${to}:${ref}`,
        );
  const refusal = await moving.then(() => 'it changed another branch', messageOf);
  if (checkout?.confinement) await repository.sync(branch);
  const now = await repository.tipOf(branch);
  if (now && (await repository.isAncestor(to, now))) return true;
  if (now !== from) return false;
  throw new AppError('conflict', `git would not move ${branch}: ${clip(refusal, 600)}`, {
    hint: 'Remove that cause, then merge again.',
  });
}
