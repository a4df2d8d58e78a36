import { countOf } from '@quarterdeck/base';
import { jsonBytes, ok, type Outcome, PAGE_BYTES, type ToolContext } from '@quarterdeck/mcp-core';
import type { Services } from '../services.js';
import { shareRoom } from '../services/share-room.js';
import type { HistoryReply, HistoryRequest } from '../tools/show-agent-task-history.js';

export async function showHistory(
  { agent_name, page, page_size }: HistoryRequest,
  { services: { directory, inspector }, signal }: ToolContext<Services>,
): Promise<Outcome<HistoryReply>> {
  const record = await directory.require(agent_name, signal);
  const end = page * page_size;
  const { rows, isComplete } = await inspector.history(record, end, signal);
  const shown = rows.slice(end - page_size, end);
  const room = PAGE_BYTES - jsonBytes(shown.map((row) => ({ ...row, message: '…' })));
  const shares = shareRoom(
    shown.map(({ message }) => message),
    room,
  );
  const has_next_page = rows.length > end;
  const sentences = [
    `${countOf(shown.length, record.conversation.kind === 'chat' ? 'prompt' : 'report')} of "${record.workspace.name}", newest first.`,
    has_next_page && `Pass page ${page + 1} for older ones.`,
    shares.some(({ next_offset }) => next_offset) &&
      'Those that end in … are cut; get_agent_logs has them whole.',
  ];
  return ok(sentences.filter(Boolean).join(' '), {
    agent_name: record.workspace.name,
    tasks: shares.map(({ text, next_offset }, index) => ({
      ...shown[index]!,
      message: next_offset ? `${text}…` : text,
    })),
    total_count: isComplete ? rows.length : null,
    page,
    page_size,
    has_next_page,
    has_previous_page: page > 1,
  });
}
