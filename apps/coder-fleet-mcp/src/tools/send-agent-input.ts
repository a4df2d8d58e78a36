import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { Prompt, Steering } from '../agent.js';
import { AgentSelection } from '../bulk.js';
import { defineTool } from '../define-tool.js';
import { oneOrMany } from './shared/selection.js';

const Output = oneOrMany({ agent_name: z.string(), queued: z.boolean() });

const Input = AgentSelection.extend({
  input: Prompt,
  when_busy: z.enum(['queue', 'interrupt']).default('queue').describe('Only chats have a queue.'),
  ...Steering.shape,
});

export type SendRequest = z.output<typeof Input>;
export type SendReply = z.input<typeof Output>;

export const sendAgentInput = defineTool({
  name: 'send_agent_input',
  title: 'Send input to agents',
  description: 'Sends agents a message or their next task. Get the answers with wait_for_agents.',
  input: Input,
  output: Output,
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
  cli: { positional: ['agent_name', 'input'] },
  handler: (input, context) => context.services.replies.send(input, context),
});
