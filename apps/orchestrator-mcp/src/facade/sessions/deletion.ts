import { isAppError } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import { WorktreeSummary } from '@quarterdeck/coordinator-protocol';
import { failedRow, ResultRow, resultRow } from '@quarterdeck/mcp-core';
import type * as z from 'zod';
import type { FacadeCall } from '../define-tool.js';
import { worktreeOfSession } from '../worktrees/record.js';
import { ancestry } from './ancestry.js';
import { Labels, labelsOf } from './session-facts.js';
import { isLive, type SessionTurn } from './turn-state.js';

export const DeletionRow = ResultRow.extend({ ...Labels.shape, worktree: WorktreeSummary.optional() });
export type DeletionRow = z.output<typeof DeletionRow>;

/** Deletes these sessions, children first, except the live ones and their ancestors. */
export async function deleteSessions(
  coordinator: CoordinatorClient,
  turns: SessionTurn[],
  context: FacadeCall,
): Promise<DeletionRow[]> {
  const { signal, deadline, progress } = context;
  const ancestorsOf = ancestry(turns);
  const childrenFirst = turns
    .map((turn) => ({ turn, ancestors: ancestorsOf(turn.session.session_id) }))
    .sort((a, b) => b.ancestors.length - a.ancestors.length);

  // A session that stays needs its ancestors: they receive its callback, and make it the caller's.
  const needed = new Set<string>();
  const rows: DeletionRow[] = [];
  for (const { turn, ancestors } of childrenFirst) {
    const id = turn.session.session_id;
    let obstacle = isLive(turn.status) ? `it is ${turn.status}` : undefined;
    if (needed.has(id)) obstacle ??= 'a session that it started remains';
    if (deadline.hasPassed) obstacle ??= 'time ran out; call again';
    const row = obstacle ? skipped(id, obstacle) : await remove(coordinator, id, signal);
    if (row.status !== 'ok') for (const ancestor of ancestors) needed.add(ancestor);
    const stays = row.status === 'ok' && (await whatStays(turn, row.message, context));
    if (rows.push({ ...row, ...stays, ...labelsOf(turn.session) }) % 100 === 0)
      progress({ message: 'Deleting sessions.', done: rows.length, total: childrenFirst.length });
  }
  return rows;
}

/** The row of a session whose worktree outlives it, since that may hold work that is nowhere else. */
export async function whatStays(
  { session }: SessionTurn,
  lead: string,
  { services }: FacadeCall,
): Promise<DeletionRow | undefined> {
  const worktree = await worktreeOfSession(session, services.settings);
  if (!worktree || worktree.removed) return undefined;
  const message = `${lead} Its worktree ${worktree.path} and its branch ${worktree.branch} stay.`;
  return { ...resultRow(session.session_id, message, 'warning'), worktree };
}

const skipped = (id: string, obstacle: string): ResultRow =>
  resultRow(id, `Skipped: ${obstacle}.`, 'warning');

async function remove(coordinator: CoordinatorClient, id: string, signal: AbortSignal): Promise<ResultRow> {
  try {
    await coordinator.deleteSession(id, signal);
    return resultRow(id, 'Deleted.');
  } catch (error) {
    return isAppError(error, 'conflict')
      ? skipped(id, 'the coordinator says that it is live')
      : failedRow(id, error);
  }
}
