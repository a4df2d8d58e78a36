import fs from 'node:fs';
import path from 'node:path';
import { messageOf } from '@quarterdeck/base';
import { deleteFolder } from './delete-folder.js';
import { GitError } from './git.js';
import { adminFolderOf, isCheckout, lockIn, type Repository } from './repository.js';

const REMOVED_SUFFIX = '.removed';

/** Adds a worktree. Gives what its post-checkout hook said if that failed, since the checkout is then whole. */
export async function addCheckout(
  repository: Repository,
  folder: string,
  { args, runsHooks = false, signal }: { args: string[]; runsHooks?: boolean; signal: AbortSignal },
): Promise<string | undefined> {
  // git trips over a worktree that another git has half made.
  const lock = await lockIn(repository.place, 'worktrees', { signal });
  try {
    // --force takes over the entry of a folder that someone deleted by hand.
    await repository.git.with({ runsHooks }).run('worktree', 'add', '--quiet', '--force', folder, ...args);
    return undefined;
  } catch (error) {
    const isWhole = isCheckout(folder) && repository.gitFolderOf(folder) !== undefined;
    if (runsHooks && isWhole && error instanceof GitError) return messageOf(error);
    throw error;
  } finally {
    lock?.release();
  }
}

/**
 * Deletes a worktree with all that is in it. It is renamed first, since one that was left half deleted
 * would look like work. Gives the folder that remains if not all could be deleted.
 */
export async function removeCheckout(gitFolder: string, folder: string): Promise<string | undefined> {
  const removed = folder + REMOVED_SUFFIX;
  const admin = adminFolderOf(gitFolder, folder);
  if (fs.existsSync(removed)) await deleteFolder(removed);
  const exists = fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  if (exists) fs.renameSync(folder, removed);
  if (admin) {
    // Without this file, git no longer counts it as a worktree.
    fs.rmSync(path.join(admin, 'gitdir'));
    await fs.promises.rm(admin, { recursive: true, force: true });
  }
  if (exists) await deleteFolder(removed).catch(() => undefined);
  return fs.existsSync(removed) ? removed : undefined;
}

/** Finishes the deletions that a kill cut short. */
export async function finishRemovals(parent: string): Promise<void> {
  const names = fs.existsSync(parent) ? fs.readdirSync(parent) : [];
  for (const name of names.filter((other) => other.endsWith(REMOVED_SUFFIX)))
    await deleteFolder(path.join(parent, name)).catch(() => undefined);
}
