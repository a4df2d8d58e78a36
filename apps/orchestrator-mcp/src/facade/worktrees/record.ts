import { MASK, type Settings } from '@quarterdeck/base';
import { type Session, type Worktree, WorktreeSummary } from '@quarterdeck/coordinator-protocol';
import type { TurnState } from '../sessions/turn-state.js';

/** Earlier versions stored a worktree's path, branch and files with secrets masked in them. */
async function unmasked(stored: Worktree, sessionId: string, settings: Settings): Promise<Worktree> {
  if (!JSON.stringify(stored).includes(MASK)) return stored;
  return (await import('@quarterdeck/agent-runner')).repairWorktreeRecord(stored, sessionId, settings);
}

/** The worktree that a turn reported. That of the newest turn also shows a merge or discard since. */
export function worktreeOfTurn(
  reported: Worktree,
  { session, run }: TurnState,
  settings: Settings,
): Promise<Worktree> {
  const now = session.last_run?.run_id === run?.run_id ? session.worktree : undefined;
  const since = now && { removed: now.removed, merged_commit: now.merged_commit, kept_ref: now.kept_ref };
  return unmasked({ ...reported, ...since }, session.session_id, settings);
}

export async function worktreeOfSession(
  { session_id, worktree }: Pick<Session, 'session_id' | 'worktree'>,
  settings: Settings,
): Promise<WorktreeSummary | undefined> {
  if (!worktree) return undefined;
  const repaired = await unmasked({ ...worktree, changed_files: [] }, session_id, settings);
  return WorktreeSummary.parse({ ...worktree, ...repaired });
}

export const awaitsMerge = (worktree: Worktree | undefined): boolean =>
  worktree?.removed === false && !worktree.merged_commit && worktree.changed_files.length > 0;

/** Where a session's work is, for a column of a list. */
export function whereWorkIs(worktree: WorktreeSummary | undefined): string | undefined {
  if (worktree?.merged_commit) return 'merged';
  if (worktree?.kept_ref) return 'discarded';
  return worktree?.removed === false ? worktree.branch : undefined;
}
