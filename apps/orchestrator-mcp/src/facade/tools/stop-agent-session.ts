import { AppError, countOf } from '@quarterdeck/base';
import { SessionStatus } from '@quarterdeck/coordinator-protocol';
import { changes, itemsThatFit, ok, warning } from '@quarterdeck/mcp-core';
import { table } from '@quarterdeck/terminal';
import * as z from 'zod';
import { callerOf } from '../caller.js';
import { defineTool } from '../define-tool.js';
import { descendsFrom } from '../sessions/ancestry.js';
import { WaitSeconds } from '../sessions/delegation.js';
import { Labels, labelsOf } from '../sessions/session-facts.js';
import { unknownSession } from '../sessions/sessions.js';
import { isLive } from '../sessions/turn-state.js';

const Row = z.object({ session_id: z.string(), status: SessionStatus, ...Labels.shape });

export const stopAgentSession = defineTool({
  name: 'stop_agent_session',
  title: 'Stop an agent session',
  description:
    'Stop a session and its descendants, and wait until they have stopped. Their history and the files that they ' +
    'changed stay, and they can be resumed.',
  input: z.object({
    session_id: z.string().trim().min(1),
    descendants: z.boolean().default(true),
    timeout_seconds: WaitSeconds,
  }),
  output: z.object({ ...Row.shape, sessions: z.array(Row).describe('Those that were told to stop.') }),
  annotations: changes({ destructive: true, idempotent: true }),
  cli: {
    several: 'each',
    view: ({ sessions }) => [
      sessions.some((row) => row.title ?? row.reference) &&
        table(sessions, [{ field: 'session_id', heading: 'session' }, 'title', 'reference', 'status']),
    ],
  },
  async handler({ session_id, descendants }, context) {
    const callerId = callerOf(context).sessionId;
    const sessions = await context.sessions();
    const before = await sessions.newest(session_id, context.signal);
    if (!before) throw unknownSession(session_id);
    if (callerId && !(await descendsFrom(sessions.coordinator, before.session, callerId, context.signal))) {
      throw new AppError(
        'forbidden',
        `Session ${session_id} is not a descendant of yours, so nothing was stopped.`,
        {
          hint: 'An agent can stop only the sessions that it started, and theirs.',
        },
      );
    }

    const turns = await sessions.stop(before, descendants, context);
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
  },
});
