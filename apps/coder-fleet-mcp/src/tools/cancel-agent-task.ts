import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentSelection } from '../bulk.js';
import { defineTool } from '../define-tool.js';
import { oneOrMany } from './shared/selection.js';

const Cancellation = z.object({
  agent_name: z.string(),
  interrupted: z.boolean(),
  still_queued: z.array(z.string()),
  dropped: z.array(z.string()),
});
export type Cancellation = z.output<typeof Cancellation>;

const Input = AgentSelection.extend({
  clear_queue: z.boolean().default(false).describe('Else queued messages run next.'),
});

// Programs rely on the fields of one agent, so for several they sum up the rows.
const Output = oneOrMany(Cancellation.shape).extend(Cancellation.shape);

export type CancelRequest = z.output<typeof Input>;
export type CancelReply = z.input<typeof Output>;

export const cancelAgentTask = defineTool({
  name: 'cancel_agent_task',
  title: "Interrupt agents' work",
  description: "Ends agents' present turns, sub-agents included. The workspaces keep running.",
  input: Input,
  output: Output,
  annotations: changes({ destructive: true, idempotent: false }),
  cli: {
    positional: ['agent_name'],
    several: 'each',
    view: ({ still_queued, dropped }) => [{ facts: { still_queued, dropped } }],
  },
  handler: (input, context) => context.services.replies.cancel(input, context),
});
