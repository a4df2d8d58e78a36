import { SessionStatus } from '@quarterdeck/coordinator-protocol';
import { ok, pageInput, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { isUnused } from '../../local/unused.js';
import { defineTool } from '../define-tool.js';
import { checkFilter } from '../sessions/api-level.js';
import { ListReply, listReply } from '../sessions/list-reply.js';
import { drawTree, treeView } from '../sessions/session-tree.js';

const Name = z.string().trim().optional();
// The format's own pattern would double the size of the tool's definition.
const isTime = (text?: string): boolean => !text || z.iso.datetime({ offset: true }).safeParse(text).success;

export const listAgentSessions = defineTool({
  name: 'list_agent_sessions',
  title: 'List agent sessions',
  description:
    'Agent sessions, newest first, each with the status of its newest turn, its time, its cost and its open requests.',
  input: z.object({
    status: SessionStatus.optional(),
    agent_name: Name,
    parent_session_id: Name,
    descendants_of: Name.describe("A session's id."),
    reference: Name.describe('Exact, or as todo:*.'),
    merged_since: Name.refine(isTime, 'It must be a time with its zone, such as 2026-03-01T09:00:00Z'),
    ...pageInput(),
  }),
  output: ListReply,
  annotations: READS,
  cli: { aliases: ['list'], render: ({ sessions }) => drawTree(sessions), view: treeView },
  async handler({ limit, offset, ...given }, context) {
    const filter = Object.fromEntries(Object.entries(given).filter(([, value]) => value));
    if (filter.merged_since && isUnused(context.services.settings))
      return ok('0 sessions found by this filter.', { sessions: [], total_count: 0 });
    const sessions = await context.sessions();
    await checkFilter(sessions.coordinator, filter, context.signal);
    const page = await sessions.page(filter, { limit, offset }, context.signal);
    return listReply(page, { offset, isFiltered: Object.keys(filter).length > 0 }, context);
  },
});
