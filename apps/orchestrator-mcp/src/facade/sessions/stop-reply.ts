import { countOf } from '@quarterdeck/base';
import { SessionStatus } from '@quarterdeck/coordinator-protocol';
import { itemsThatFit, ok, type Outcome, warning } from '@quarterdeck/mcp-core';
import { table, type View } from '@quarterdeck/terminal';
import * as z from 'zod';
import { Labels, labelsOf } from './session-facts.js';
import { isLive, type TurnState } from './turn-state.js';

const Row = z.object({ session_id: z.string(), status: SessionStatus, ...Labels.shape });

export const StopReply = z.object({
  ...Row.shape,
  sessions: z.array(Row).describe('Those that were told to stop.'),
});
type StopReply = z.output<typeof StopReply>;

/** `before` is the named session as it was, and `turns` are those that were told to stop, as they are now. */
export function stopReply(before: TurnState, turns: TurnState[]): Outcome<StopReply> {
  const { session_id } = before.session;
  const rows = turns.map(({ session, status }) => ({
    session_id: session.session_id,
    status,
    ...labelsOf(session),
  }));
  const status = rows.find((row) => row.session_id === session_id)?.status ?? before.status;
  const data = {
    session_id,
    status,
    ...labelsOf(before.session),
    sessions: itemsThatFit(rows),
  };
  if (rows.length === 0) return ok(`Nothing to stop: session ${session_id} is ${status}.`, data);
  const cut = data.sessions.length < rows.length ? ` Showing the first ${data.sessions.length}.` : '';
  const live = rows.filter((row) => isLive(row.status)).length;
  if (live === 0) return ok(`Stopped ${countOf(rows.length, 'session')}.${cut}`, data);
  return warning(
    `Told ${countOf(rows.length, 'session')} to stop; ${live} did not yet. Call again to wait longer.${cut}`,
    data,
  );
}

export const stopView = ({ sessions }: StopReply): View => [
  sessions.some((row) => row.title ?? row.reference) &&
    table(sessions, [{ field: 'session_id', heading: 'session' }, 'title', 'reference', 'status']),
];
