import { READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentName, MAX_WATCHED, NamePattern, STATUSES } from '../agent.js';
import { defineTool } from '../define-tool.js';

const Ended = z.object({
  name: z.string(),
  status: z.enum(STATUSES),
  status_reason: z.string().optional(),
  pull_request_url: z.string().optional(),
  awaits: z.enum(['question', 'plan']).optional(),
  interrupted: z.boolean().optional(),
  answer: z.string().nullable(),
  answer_is_cut: z.boolean().optional(),
});

const Input = z.object({
  agent_names: z.array(AgentName).min(1).max(MAX_WATCHED).optional(),
  name_pattern: NamePattern.optional(),
  mode: z.enum(['all', 'any']).default('all'),
  timeout_seconds: z.int().min(0).max(3600).optional(),
});

const Output = z.object({
  done: z.boolean(),
  agents: z.array(Ended),
  still_working: z.array(z.string()),
  queued_for_capacity: z.array(z.string()),
});

export type WaitRequest = z.output<typeof Input>;
export type WaitReply = z.input<typeof Output>;

export const waitForAgents = defineTool({
  name: 'wait_for_agents',
  title: 'Wait for agents',
  description:
    "Waits until any or all agents are idle, failed or gone. Returns each one's last answer and the names still working.",
  input: Input,
  output: Output,
  annotations: READS,
  cli: {
    positional: ['agent_names'],
    view: ({ agents }) =>
      agents.flatMap(({ name, status, status_reason, pull_request_url, answer }) => [
        {
          prose: [`${name} is ${status}.`, status_reason, pull_request_url].filter(Boolean).join(' '),
          style: 'bold',
        },
        answer && { prose: answer, indent: 2 },
      ]),
  },
  handler: (input, context) => context.services.replies.wait(input, context),
});
