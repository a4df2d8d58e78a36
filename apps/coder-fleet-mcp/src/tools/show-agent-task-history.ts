import { READS } from '@quarterdeck/mcp-core';
import { table } from '@quarterdeck/terminal';
import * as z from 'zod';
import { AgentName } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { numberedPage, PageNumber, PageSize } from './shared/pages.js';

const Row = z.object({
  created_at: z.string().nullable(),
  state: z.string(),
  message: z.string(),
  uri: z.string().optional(),
});

const Input = z.object({ agent_name: AgentName, page: PageNumber, page_size: PageSize.default(20) });

const Output = z.object({ agent_name: z.string(), tasks: z.array(Row), ...numberedPage });

export type HistoryRequest = z.output<typeof Input>;
export type HistoryReply = z.input<typeof Output>;

export const showAgentTaskHistory = defineTool({
  name: 'show_agent_task_history',
  title: "Show an agent's history",
  description: "What an agent has worked on, newest first: a task's status reports, or a chat's prompts.",
  input: Input,
  output: Output,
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
  handler: (input, context) => context.services.replies.showHistory(input, context),
});
