import type { Worktree } from '@quarterdeck/coordinator-protocol';
import type { SessionRow } from '../store/schema.js';

/** The columns that hold a session's worktree. They are always written together. */
export function worktreeColumns(
  worktree: Worktree,
): Pick<SessionRow, 'worktree' | 'worktree_summary' | 'unmerged_files'> {
  return {
    worktree: JSON.stringify(worktree),
    worktree_summary: JSON.stringify({ ...worktree, changed_files: undefined }),
    unmerged_files: worktree.removed || worktree.merged_commit ? 0 : worktree.changed_files.length,
  };
}
