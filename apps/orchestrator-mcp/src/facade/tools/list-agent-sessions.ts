import { countOf } from '@quarterdeck/base';
import { SessionStatus } from '@quarterdeck/coordinator-protocol';
import { fitPage, ok, pageInput, pageOutput, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { drawTree, treeView } from '../sessions/session-tree.js';

const Row = z.object({
  session_id: z.string(),
  status: SessionStatus,
  agent_name: z.string().nullable(),
  created_at: z.string(),
  last_resumed_at: z.string().nullable(),
  parent_session_id: z.string().nullable(),
  duration_ms: z.number().optional(),
  input_tokens: z.int().optional(),
  output_tokens: z.int().optional(),
  status_reason: z.string().optional(),
});
const Name = z.string().trim().optional();

export const listAgentSessions = defineTool({
  name: 'list_agent_sessions',
  title: 'List agent sessions',
  description:
    'Agent sessions, newest first, each with the status of its newest turn, its time and its tokens.',
  input: z.object({
    status: SessionStatus.optional(),
    agent_name: Name,
    parent_session_id: Name,
    descendants_of: Name.describe("A session's id."),
    ...pageInput(),
  }),
  output: z.object({ sessions: z.array(Row), ...pageOutput }),
  annotations: READS,
  cli: { aliases: ['list'], render: ({ sessions }) => drawTree(sessions), view: treeView },
  async handler({ limit, offset, ...given }, context) {
    const filter = Object.fromEntries(Object.entries(given).filter(([, value]) => value));
    const { turns, total } = await (await context.sessions()).page(filter, { limit, offset }, context.signal);
    const rows = turns.map(({ session, status, reason }) => {
      const status_reason =
        reason && context.services.redactor.mask(reason.replace(/\s+/g, ' '), { maxLength: 200 });
      return Row.parse({ ...session, ...session.usage, status, status_reason });
    });
    const { items, position, note } = fitPage(rows, { offset, total });
    const scope = Object.keys(filter).length > 0 ? ' found by this filter' : '';
    return ok(`${countOf(total, 'session')}${scope}.${note}`, { sessions: items, ...position });
  },
});
