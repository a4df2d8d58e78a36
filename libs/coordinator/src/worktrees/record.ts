import type { Worktree } from '@quarterdeck/coordinator-protocol';
import type { SessionRow } from '../store/schema.js';

/** The columns that hold a session's worktree. They are always written together. */
export function worktreeColumns(worktree: Worktree): Pick<SessionRow, 'worktree' | 'worktree_summary'> {
  return {
    worktree: JSON.stringify(worktree),
    worktree_summary: JSON.stringify({ ...worktree, changed_files: undefined }),
  };
}
