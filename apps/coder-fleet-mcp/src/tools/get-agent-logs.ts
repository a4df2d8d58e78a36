import { countOf, ok, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentName } from '../agent.js';
import { defineTool } from '../define-tool.js';

const Entry = z.object({
  id: z.number(),
  type: z.enum(['input', 'output', 'tool', 'system']),
  time: z.string().nullable(),
  content: z.string(),
  next_offset: z.int().optional(),
});

export const getAgentLogs = defineTool({
  name: 'get_agent_logs',
  title: "Read an agent's conversation",
  description:
    "An agent's conversation, newest first; by default only the latest entry. Read on in a long entry with entry_id and offset.",
  input: z.object({
    agent_name: AgentName,
    page: z.int().min(1).max(100_000).default(1),
    page_size: z.int().min(1).max(100).default(1),
    entry_id: z.int().min(0).optional(),
    offset: z.int().min(0).default(0),
  }),
  output: z.object({
    agent_name: z.string(),
    logs: z.array(Entry),
    total_count: z.int().nullable(),
    page: z.int(),
    page_size: z.int(),
    has_next_page: z.boolean(),
    has_previous_page: z.boolean(),
  }),
  annotations: READS,
  timeLimitSeconds: 60,
  async handler({ agent_name, page, page_size, entry_id: entryId, offset }, { services, signal }) {
    const log = await services.logs.read(agent_name, { page, pageSize: page_size, entryId, offset }, signal);
    const { name, entries, total } = log;
    const hasNextPage = log.hasOlder && entryId === undefined;
    const cut = entries.find((entry) => entry.next_offset !== undefined);
    const none = total
      ? `Page ${page} is past the end of the log of "${name}".`
      : `The log of "${name}" is empty.`;
    const sentences = [
      entries.length > 0
        ? `${countOf(entries.length, 'entry', 'entries')} of "${name}", newest first.`
        : none,
      log.isSnapshot && 'The agent is not running: this is a stored copy of its last entries.',
      hasNextPage && `Pass page ${page + 1} for older ones.`,
      cut && `An entry with next_offset goes on: pass entry_id ${cut.id} and offset ${cut.next_offset}.`,
    ];
    return ok(sentences.filter(Boolean).join(' '), {
      agent_name: name,
      logs: entries,
      total_count: total,
      page,
      page_size,
      has_next_page: hasNextPage,
      has_previous_page: page > 1,
    });
  },
});
