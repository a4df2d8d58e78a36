import { countOf } from '@quarterdeck/base';
import { jsonBytes, ok, PAGE_BYTES, READS } from '@quarterdeck/mcp-core';
import { table } from '@quarterdeck/terminal';
import * as z from 'zod';
import { AgentName } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { shareRoom } from '../services/share-room.js';
import { numberedPage, PageNumber, PageSize } from './shared/pages.js';

const Row = z.object({
  created_at: z.string().nullable(),
  state: z.string(),
  message: z.string(),
  uri: z.string().optional(),
});

export const showAgentTaskHistory = defineTool({
  name: 'show_agent_task_history',
  title: "Show an agent's history",
  description: "What an agent has worked on, newest first: a task's status reports, or a chat's prompts.",
  input: z.object({ agent_name: AgentName, page: PageNumber, page_size: PageSize.default(20) }),
  output: z.object({ agent_name: z.string(), tasks: z.array(Row), ...numberedPage }),
  annotations: READS,
  timeLimitSeconds: 60,
  cli: {
    view: ({ tasks }) => [
      table(tasks, [
        { field: 'created_at', heading: 'time' },
        'state',
        { field: 'message', minWidth: 30 },
        'uri',
      ]),
    ],
  },
  async handler({ agent_name, page, page_size }, { services: { directory, inspector }, signal }) {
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
  },
});
