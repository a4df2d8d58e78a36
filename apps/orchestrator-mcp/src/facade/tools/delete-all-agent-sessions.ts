import { AppError, countOf, isAppError } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import { changes, countThatFits, failedRow, ResultRow, resultRow } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { callerOf } from '../caller.js';
import { defineTool } from '../define-tool.js';
import { ancestry } from '../sessions/ancestry.js';
import { Labels, labelsOf, nameOf } from '../sessions/session-facts.js';
import { isLive } from '../sessions/turn-state.js';

const Row = ResultRow.extend(Labels.shape);
const PREVIEW_COUNT = 5;

export const deleteAllAgentSessions = defineTool({
  name: 'delete_all_agent_sessions',
  title: 'Delete agent sessions',
  description:
    'Delete the sessions that your session started, and theirs, with their results. If you are not a session, it takes ' +
    "everyone's and needs confirm. Live sessions and their ancestors are skipped.",
  input: z.object({ confirm: z.boolean().default(false) }),
  output: z.object({
    deleted_count: z.int(),
    skipped_count: z.int(),
    failed_count: z.int(),
    results: z.array(Row),
  }),
  annotations: changes({ destructive: true, idempotent: true }),
  async handler({ confirm }, context) {
    const { signal, deadline, progress } = context;
    const callerId = callerOf(context).sessionId;
    const sessions = await context.sessions();
    if (!callerId && !confirm) {
      const { turns, total } = await sessions.page({}, { limit: PREVIEW_COUNT, offset: 0 }, signal);
      const names = turns.map(({ session }) => nameOf(session, context.services.redactor));
      const newest = total > 0 ? ` The newest: ${names.join(', ')}.` : '';
      throw new AppError(
        'invalid_input',
        `With no calling session this takes everyone's sessions: ${total} at present. Nothing was deleted.${newest}`,
        {
          hint: 'Call again with confirm: true to delete all that are not live.',
        },
      );
    }
    const turns = await sessions.all({ descendants_of: callerId }, signal);
    const ancestorsOf = ancestry(turns);
    const childrenFirst = turns
      .map((turn) => ({ turn, ancestors: ancestorsOf(turn.session.session_id) }))
      .sort((a, b) => b.ancestors.length - a.ancestors.length);

    // A session that stays needs its ancestors: they receive its callback, and make it the caller's.
    const needed = new Set<string>();
    const rows: z.output<typeof Row>[] = [];
    for (const { turn, ancestors } of childrenFirst) {
      const id = turn.session.session_id;
      let obstacle = isLive(turn.status) ? `it is ${turn.status}` : undefined;
      if (needed.has(id)) obstacle ??= 'a session that it started remains';
      if (deadline.hasPassed) obstacle ??= 'time ran out; call again';
      const row = obstacle ? skipped(id, obstacle) : await remove(sessions.coordinator, id, signal);
      if (row.status !== 'ok') for (const ancestor of ancestors) needed.add(ancestor);
      if (rows.push({ ...row, ...labelsOf(turn.session) }) % 100 === 0)
        progress({ message: 'Deleting sessions.', done: rows.length, total: childrenFirst.length });
    }

    const having = (status: ResultRow['status']): typeof rows => rows.filter((row) => row.status === status);
    const [failures, skips, deletions] = [having('error'), having('warning'), having('ok')];
    const worstFirst = [...failures, ...skips, ...deletions];
    const results = worstFirst.slice(0, countThatFits(worstFirst));
    const message = [
      `Deleted ${countOf(deletions.length, 'session')}.`,
      skips.length > 0 && `Skipped ${skips.length}; the rows say why.`,
      failures.length > 0 && `Failed to delete ${failures.length}.`,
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
    return { status: skips.length > 0 ? 'warning' : 'ok', message, data };
  },
});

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
