import { AppError, countOf, isAppError, listSome } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import { WorktreeSummary } from '@quarterdeck/coordinator-protocol';
import {
  changes,
  failed,
  failedRow,
  itemsThatFit,
  type Outcome,
  ResultRow,
  resultRow,
} from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { identityOn } from '../acting.js';
import { callerOf } from '../caller.js';
import { defineTool, type FacadeCall } from '../define-tool.js';
import { ancestry } from '../sessions/ancestry.js';
import { hasLevel, LEVELS } from '../sessions/api-level.js';
import { Labels, labelsOf, nameOf } from '../sessions/session-facts.js';
import type { Sessions } from '../sessions/sessions.js';
import { isLive, type SessionTurn } from '../sessions/turn-state.js';
import { worktreeOfSession } from '../worktrees/record.js';

const Row = ResultRow.extend({ ...Labels.shape, worktree: WorktreeSummary.optional() });
type Row = z.output<typeof Row>;
const Deleted = z.object({
  deleted_count: z.int(),
  skipped_count: z.int(),
  failed_count: z.int(),
  results: z.array(Row),
});
const PREVIEW_COUNT = 5;

export const deleteAllAgentSessions = defineTool({
  name: 'delete_all_agent_sessions',
  title: 'Delete agent sessions',
  description:
    'Delete the sessions that your session started, and theirs, with their results. If you are not a session, it takes ' +
    'all you can list and needs confirm. Live sessions and their ancestors are skipped.',
  input: z.object({ confirm: z.boolean().default(false) }),
  output: Deleted,
  annotations: changes({ destructive: true, idempotent: true }),
  async handler({ confirm }, context) {
    const { signal, deadline, progress } = context;
    const callerId = callerOf(context).sessionId;
    const sessions = await context.sessions();
    if (!callerId && !confirm) return preview(sessions, context);
    const turns = await sessions.all({ descendants_of: callerId }, signal);
    const ancestorsOf = ancestry(turns);
    const childrenFirst = turns
      .map((turn) => ({ turn, ancestors: ancestorsOf(turn.session.session_id) }))
      .sort((a, b) => b.ancestors.length - a.ancestors.length);

    // A session that stays needs its ancestors: they receive its callback, and make it the caller's.
    const needed = new Set<string>();
    const rows: Row[] = [];
    for (const { turn, ancestors } of childrenFirst) {
      const id = turn.session.session_id;
      let obstacle = isLive(turn.status) ? `it is ${turn.status}` : undefined;
      if (needed.has(id)) obstacle ??= 'a session that it started remains';
      if (deadline.hasPassed) obstacle ??= 'time ran out; call again';
      const row = obstacle ? skipped(id, obstacle) : await remove(sessions.coordinator, id, signal);
      if (row.status !== 'ok') for (const ancestor of ancestors) needed.add(ancestor);
      const stays = row.status === 'ok' && (await whatStays(turn, row.message, context));
      if (rows.push({ ...row, ...stays, ...labelsOf(turn.session) }) % 100 === 0)
        progress({ message: 'Deleting sessions.', done: rows.length, total: childrenFirst.length });
    }

    const having = (status: ResultRow['status']): typeof rows => rows.filter((row) => row.status === status);
    const staying = rows.filter((row) => row.worktree);
    const skips = having('warning').filter((row) => !row.worktree);
    const [failures, deletions] = [having('error'), [...staying, ...having('ok')]];
    const worstFirst = [...failures, ...skips, ...deletions];
    const results = itemsThatFit(worstFirst);
    const message = [
      `Deleted ${countOf(deletions.length, 'session')}.`,
      skips.length > 0 && `Skipped ${skips.length}; the rows say why.`,
      failures.length > 0 && `Failed to delete ${failures.length}.`,
      staying.length > 0 &&
        `${describeStaying(staying, 'stay')} Call discard_agent_sessions with those ids to remove them; without ids it lists them.`,
      results.length < rows.length &&
        `Showing ${results.length} of ${rows.length} rows; list_agent_sessions shows what remains.`,
    ]
      .filter(Boolean)
      .join(' ');
    const data = {
      deleted_count: deletions.length,
      skipped_count: skips.length,
      failed_count: failures.length,
      results,
    };
    const cause = failures[0]?.error;
    if (cause) return { status: 'error', message, data, error: { ...cause, message } };
    return { status: skips.length + staying.length > 0 ? 'warning' : 'ok', message, data };
  },
});

async function preview(sessions: Sessions, context: FacadeCall): Promise<Outcome<z.output<typeof Deleted>>> {
  const { signal, services } = context;
  const { turns, total } = await sessions.page({}, { limit: PREVIEW_COUNT, offset: 0 }, signal);
  const names = turns.map(({ session }) => nameOf(session, services.redactor));
  const newest = total > 0 ? ` The newest: ${names.join(', ')}.` : '';

  // Only such a coordinator says which sessions have a worktree.
  const all = (await hasLevel(sessions.coordinator, LEVELS.jobs, signal))
    ? await sessions.all({}, signal)
    : [];
  const staying: Row[] = [];
  for (const turn of all.filter(({ status }) => !isLive(status))) {
    const row = await whatStays(turn, 'Not deleted yet.', context);
    if (row) staying.push({ ...row, ...labelsOf(turn.session) });
  }
  const hasWorktrees = staying.length > 0;
  const [note, hint] = hasWorktrees
    ? [
        ` ${describeStaying(staying, 'would stay')}`,
        ' discard_agent_sessions removes worktrees, before or after.',
      ]
    : ['', ''];
  const { scopes } = await identityOn(sessions.coordinator, signal);
  const whose = scopes.includes('admin') ? "everyone's" : 'all your';
  const refusal = new AppError(
    'invalid_input',
    `With no calling session this takes ${whose} sessions: ${total} at present. Nothing was deleted.${newest}${note}`,
    { hint: `Call again with confirm: true to delete all that are not live.${hint}` },
  );
  const results = itemsThatFit(staying);
  return failed(
    refusal,
    hasWorktrees ? { deleted_count: 0, skipped_count: 0, failed_count: 0, results } : undefined,
  );
}

/** The row of a session whose worktree outlives it, since that may hold work that is nowhere else. */
async function whatStays(
  { session }: SessionTurn,
  lead: string,
  { services }: FacadeCall,
): Promise<Row | undefined> {
  const worktree = await worktreeOfSession(session, services.settings);
  if (!worktree || worktree.removed) return undefined;
  const message = `${lead} Its worktree ${worktree.path} and its branch ${worktree.branch} stay.`;
  return { ...resultRow(session.session_id, message, 'warning'), worktree };
}

function describeStaying(rows: Row[], verb: string): string {
  const branches = rows.flatMap(({ worktree }) => worktree?.branch ?? []);
  return `The worktrees and branches of ${countOf(rows.length, 'session')} ${verb}: ${listSome(branches, PREVIEW_COUNT)}.`;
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
