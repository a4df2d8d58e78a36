import { changes, ResultRow } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { STATUSES, Steering } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { creationOptions, newAgent, ProjectName } from './shared/creation.js';

const Input = z.object({
  agents: z
    .array(z.object({ ...newAgent, project: ProjectName.optional() }))
    .min(1)
    .max(50),
  project: ProjectName.optional(),
  role: newAgent.role,
  parameters: newAgent.parameters,
  ...Steering.shape,
  ...creationOptions,
});

const Output = z.object({
  results: z.array(ResultRow.extend({ agent_status: z.enum(STATUSES).optional() })),
});

export type BatchRequest = z.output<typeof Input>;
export type BatchReply = z.input<typeof Output>;

export const createAgentTasks = defineTool({
  name: 'create_agent_tasks',
  title: 'Create several agents',
  description:
    "Creates up to 50 agents, each with its own result. An agent's own arguments override the shared ones.",
  input: Input,
  output: Output,
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
  handler: (input, context) => context.services.replies.createSeveral(input, context),
});
