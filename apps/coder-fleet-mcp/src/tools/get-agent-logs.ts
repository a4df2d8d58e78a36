import { READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentName, LOG_SOURCES } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { numberedPage, PageNumber, PageSize } from './shared/pages.js';

const Entry = z.object({
  id: z.number(),
  type: z.enum(['input', 'output', 'tool', 'system']),
  time: z.string().nullable(),
  content: z.string(),
  next_offset: z.int().optional(),
});

const Input = z.object({
  agent_name: AgentName,
  source: z.enum(LOG_SOURCES).default('conversation'),
  page: PageNumber,
  page_size: PageSize.optional(),
  cursor: z.string().optional(),
  entry_id: z.int().min(0).optional(),
  offset: z.int().min(0).default(0),
});

const Output = z.object({
  agent_name: z.string(),
  logs: z.array(Entry),
  cursor: z.string(),
  ...numberedPage,
});

export type LogsRequest = z.output<typeof Input>;
export type LogsReply = z.input<typeof Output>;

export const getAgentLogs = defineTool({
  name: 'get_agent_logs',
  title: "Read an agent's logs",
  description:
    "An agent's conversation (by default its latest entry), build log or startup log, newest first. Pass cursor back for what is new.",
  input: Input,
  output: Output,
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
  handler: (input, context) => context.services.replies.showLogs(input, context),
});
