import { pageInput, pageOutput, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentRow, NamePattern, STATUSES } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { SORTS } from '../services/overview.js';
import { agentsView } from './shared/views.js';

const Input = z.object({
  status_filter: z.enum(STATUSES).optional(),
  project_filter: z.string().trim().min(1).optional().describe('Template name or display name.'),
  name_pattern: NamePattern.optional(),
  needs_attention: z
    .boolean()
    .default(false)
    .describe('Only those that failed, ask, are stuck or await review.'),
  sort: z.enum(SORTS).optional(),
  include_cost: z.boolean().default(false),
  ...pageInput(200),
});

const Output = z.object({
  counts: z.record(z.string(), z.int()),
  needs_attention: z.array(z.string()),
  total_cost_usd: z.number().nullable().optional(),
  workspaces_without_agent: z.array(z.string()).optional(),
  agents: z.array(AgentRow),
  ...pageOutput,
});

export type AgentsRequest = z.output<typeof Input>;
export type AgentsReply = z.input<typeof Output>;

export const listAgents = defineTool({
  name: 'list_agents',
  title: 'List agents',
  description: 'Your coding agents in Coder, each with its status, latest report and pull request.',
  input: Input,
  output: Output,
  annotations: READS,
  view: 'agents',
  cli: { aliases: ['list'], view: agentsView },
  handler: (input, context) => context.services.replies.listAgents(input, context),
});
