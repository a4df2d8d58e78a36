import { countOf } from '@quarterdeck/base';
import { ok, type Outcome, type ToolContext, warning } from '@quarterdeck/mcp-core';
import type { Services } from '../services.js';
import type { LogsReply, LogsRequest } from '../tools/get-agent-logs.js';

export async function showLogs(
  { agent_name, page_size: size, entry_id: entryId, ...request }: LogsRequest,
  { services, signal }: ToolContext<Services>,
): Promise<Outcome<LogsReply>> {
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
}
