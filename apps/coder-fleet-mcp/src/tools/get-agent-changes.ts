import { diffView, READS } from '@quarterdeck/mcp-core';
import type { View } from '@quarterdeck/terminal';
import * as z from 'zod';
import { AgentName, ChangedFile, PullRequest } from '../agent.js';
import { defineTool } from '../define-tool.js';

const Output = z.object({
  agent_name: z.string(),
  branch: z.string().nullable(),
  base_branch: z.string().optional(),
  pull_request: PullRequest.nullable(),
  changed_files: z.number().optional(),
  additions: z.number().optional(),
  deletions: z.number().optional(),
  has_uncommitted: z.boolean().nullable(),
  file_count: z.int().nullable(),
  files: z.array(ChangedFile).nullable(),
  diff: z.string().nullable(),
  next_offset: z.int().optional(),
});

const Input = z.object({
  agent_name: AgentName,
  path: z.string().max(4096).optional(),
  offset: z.int().min(0).default(0),
});

export type ChangesRequest = z.output<typeof Input>;
export type ChangesReply = z.input<typeof Output>;

export const getAgentChanges = defineTool({
  name: 'get_agent_changes',
  title: "Show an agent's changes",
  description:
    "An agent's branch, pull request, files and diff, pushed and uncommitted. path narrows it to a file or folder.",
  input: Input,
  output: Output,
  annotations: READS,
  timeLimitSeconds: 60,
  cli: { positional: ['agent_name', 'path'], view: changesView },
  handler: (input, context) => context.services.replies.showChanges(input, context),
});

function changesView({ branch, base_branch, pull_request, files, diff }: z.output<typeof Output>): View {
  const facts = { branch, base_branch, pull_request: pull_request?.url };
  return [{ facts }, ...(diff ? diffView(files ?? [], diff) : [])];
}
