import { AppError } from '@quarterdeck/base';
import { ok, pageOfText, READS, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentName, PullRequest } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { linkedPullRequest } from '../repositories/pull-request.js';

const NO_DIFF = 'Coder keeps no branch, review state or diff for a task.';

export const getAgentChanges = defineTool({
  name: 'get_agent_changes',
  title: "Show an agent's changes",
  description:
    "An agent's branch, pull request, review state and the diff that it has pushed. A long diff goes on at next_offset.",
  input: z.object({ agent_name: AgentName, offset: z.int().min(0).default(0) }),
  output: z.object({
    agent_name: z.string(),
    branch: z.string().nullable(),
    base_branch: z.string().optional(),
    pull_request: PullRequest.nullable(),
    changed_files: z.number().optional(),
    additions: z.number().optional(),
    deletions: z.number().optional(),
    diff: z.string().nullable(),
    next_offset: z.int().optional(),
  }),
  annotations: READS,
  timeLimitSeconds: 60,
  cli: {
    view: ({ branch, base_branch, pull_request, changed_files, additions, deletions, diff }) => [
      {
        facts: { branch, base_branch, pull_request: pull_request?.url, changed_files, additions, deletions },
      },
      diff && { verbatim: diff.trimEnd() },
    ],
  },
  async handler({ agent_name: wanted, offset }, { services: { directory, inspector, redactor }, signal }) {
    const record = await directory.require(wanted, signal);
    const { name: agent_name } = record.workspace;
    const { pullRequest, diffStatus } = record.conversation;
    const changes = await record.conversation.readDiff?.(signal);
    if (!changes) {
      const linked =
        pullRequest ??
        (await inspector.history(record, Infinity, signal)).rows
          .map(({ uri }) => linkedPullRequest(uri))
          .find(Boolean);
      if (linked)
        return warning(`"${agent_name}" reported a pull request. ${NO_DIFF}`, {
          agent_name,
          branch: null,
          pull_request: linked,
          diff: null,
        });
      throw new AppError('conflict', `"${agent_name}" has reported no pull request. ${NO_DIFF}`, {
        hint: 'Ask the agent with send_agent_input.',
      });
    }
    const { head_branch, base_branch, changed_files, additions, deletions } = diffStatus ?? {};
    const branch = changes.branch ?? head_branch ?? null;
    const pull_request = pullRequest ?? linkedPullRequest(changes.pull_request_url) ?? null;
    const { text, next_offset, note } = pageOfText(redactor.mask(changes.diff ?? ''), offset);
    let state = branch ? `has the branch ${branch} and no pull request` : 'has pushed no changes';
    if (pull_request)
      state = `has a pull request (${[pull_request.state ?? 'state unknown', pull_request.review].filter(Boolean).join(', ')})`;
    return ok(`"${agent_name}" ${state}.${note}`, {
      agent_name,
      branch,
      base_branch,
      pull_request,
      changed_files,
      additions,
      deletions,
      diff: text,
      next_offset,
    });
  },
});
