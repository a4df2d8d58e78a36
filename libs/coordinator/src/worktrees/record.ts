import type { Worktree } from '@quarterdeck/coordinator-protocol';
import type { SessionRow } from '../store/schema.js';

/** The columns that hold a session's worktree. They are always written together. */
export function worktreeColumns(
  worktree: Worktree,
): Pick<SessionRow, 'worktree' | 'worktree_summary' | 'unmerged_files'> {
  const { changed_files, renames = 0, ...summary } = worktree;
  // A long list is cut, and may then be shorter than the count of renames.
  const files = Math.max(changed_files.length - renames, Math.ceil(changed_files.length / 2));
  return {
    worktree: JSON.stringify(worktree),
    worktree_summary: JSON.stringify(summary),
    unmerged_files: worktree.removed || worktree.merged_commit ? 0 : files,
  };
}
