import { Session } from '@quarterdeck/coordinator-client';
import { countOf, ok, pageInput, pageOf, pageOutput, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../services.js';
import { turnsFor } from '../sessions/turns.js';

const Row = z.object({
  session_id: z.string(),
  status: Session.shape.status,
  agent_name: z.string().nullable(),
  created_at: z.string(),
  last_resumed_at: z.string().nullable(),
  parent_session_id: z.string().nullable(),
});

export const listAgentSessions = defineTool({
  name: 'list_agent_sessions',
  title: 'List agent sessions',
  description: 'Agent sessions, newest first, each with the status of its newest turn.',
  input: z.object(pageInput()),
  output: z.object({ sessions: z.array(Row), ...pageOutput }),
  annotations: READS,
  async handler(page, context) {
    const turns = await (await turnsFor(context)).all(context.signal);
    const { items, position, note } = pageOf(
      turns.map(({ session, status }) => Row.parse({ ...session, status })),
      page,
    );
    return ok(`${countOf(turns.length, 'session')}.${note}`, { sessions: items, ...position });
  },
});
