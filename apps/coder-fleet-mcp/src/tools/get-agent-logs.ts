import { countOf } from '@quarterdeck/base';
import { ok, READS, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentName } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { LOG_SOURCES } from '../services/log-reader.js';
import { numberedPage, PageNumber, PageSize } from './shared/pages.js';

const Entry = z.object({
  id: z.number(),
  type: z.enum(['input', 'output', 'tool', 'system']),
  time: z.string().nullable(),
  content: z.string(),
  next_offset: z.int().optional(),
});

export const getAgentLogs = defineTool({
  name: 'get_agent_logs',
  title: "Read an agent's logs",
  description:
    "An agent's conversation (by default its latest entry), build log or startup log, newest first. Pass cursor back for what is new.",
  input: z.object({
    agent_name: AgentName,
    source: z.enum(LOG_SOURCES).default('conversation'),
    page: PageNumber,
    page_size: PageSize.optional(),
    cursor: z.string().optional(),
    entry_id: z.int().min(0).optional(),
    offset: z.int().min(0).default(0),
  }),
  output: z.object({ agent_name: z.string(), logs: z.array(Entry), cursor: z.string(), ...numberedPage }),
  annotations: READS,
  timeLimitSeconds: 60,
  cli: {
    follows: true,
    render: ({ logs }) =>
      logs
        .toReversed()
        .map(({ id, type, content, next_offset }) => {
          // --follow prints no message, so the entry itself must show the cut.
          const cut =
            next_offset === undefined ? '' : `… [cut: read on with --entry-id ${id} --offset ${next_offset}]`;
          return `${type === 'system' ? '' : `[${type}] `}${content}${cut}`;
        })
        .join('\n'),
  },
  async handler({ agent_name, page_size: size, entry_id: entryId, ...request }, { services, signal }) {
    const { source, page, cursor } = request;
    const page_size = size ?? (source === 'conversation' && cursor === undefined ? 1 : 50);
    const record = await services.directory.require(agent_name, signal);
    const log = await services.logs.read(record, { ...request, pageSize: page_size, entryId }, signal);
    const { name } = record.workspace;
    const { entries, total } = log;
    const hasNextPage = log.hasOlder && entryId === undefined;
    const cut = entries.find((entry) => entry.next_offset !== undefined);
    const none = total
      ? `Page ${page} is past the end of the log of "${name}".`
      : `The log of "${name}" is empty.`;
    const sentences = [
      entries.length > 0
        ? `${countOf(entries.length, 'entry', 'entries')} of "${name}", newest first.`
        : cursor
          ? `Nothing new from "${name}".`
          : none,
      log.isAnotherLog && 'The log has begun anew since that cursor, so it is read from its start.',
      log.hasNewer && 'More is waiting: pass the new cursor.',
      log.isSnapshot && 'The agent is not running: this is a stored copy of its last entries.',
      hasNextPage && `Pass page ${page + 1} for older ones.`,
      cut && `An entry with next_offset goes on: pass entry_id ${cut.id} and offset ${cut.next_offset}.`,
    ];
    return (log.isAnotherLog ? warning : ok)(sentences.filter(Boolean).join(' '), {
      agent_name: name,
      logs: entries,
      cursor: log.cursor,
      total_count: total,
      page,
      page_size,
      has_next_page: hasNextPage,
      has_previous_page: page > 1,
    });
  },
});
