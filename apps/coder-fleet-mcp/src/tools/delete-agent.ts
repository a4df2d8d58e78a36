import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { STATUSES, WaitSeconds } from '../agent.js';
import { AgentSelection } from '../bulk.js';
import { defineTool } from '../define-tool.js';
import { oneOrMany } from './shared/selection.js';

const Input = AgentSelection.extend({
  force: z.boolean().default(false).describe('For a workspace not created here.'),
  keep_unfinished: z.boolean().default(false).describe('Spare those that work or may hold unpushed changes.'),
  timeout_seconds: WaitSeconds,
});
const Output = oneOrMany({
  agent_name: z.string(),
  status: z.enum(STATUSES),
  kept: z.boolean(),
  dropped: z.array(z.string()),
  busy: z.boolean(),
  unpushed_changes: z.boolean().nullable(),
  changes_without_pull_request: z.boolean().nullable(),
  needs_force: z.boolean(),
}).extend({ kept_agents: z.array(z.string()).optional() });
export type DeletionRequest = z.output<typeof Input>;
export type DeletionReply = z.input<typeof Output>;

export const deleteAgent = defineTool({
  name: 'delete_agent',
  title: 'Delete agents',
  description:
    "Deletes agents' workspaces with all their files, then archives their chats. It cannot be undone; dry_run shows what is at risk.",
  input: Input,
  output: Output,
  annotations: changes({ destructive: true, idempotent: true }),
  cli: { positional: ['agent_name'], several: { list: 'agent_names' } },
  handler: (input, context) => context.services.replies.deleteAgents(input, context),
});
