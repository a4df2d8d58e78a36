import { changes, failed, ok, ToolError, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { Agent, AgentName, Prompt } from '../agent.js';
import { defineTool } from '../define-tool.js';

export const createAgentTask = defineTool({
  name: 'create_agent_task',
  title: 'Create an agent',
  description:
    'Creates a Coder workspace with a coding agent and gives it a task. Returns while it starts; follow with get_agent_details.',
  input: z.object({
    name: AgentName.describe('Letters, digits, hyphens.'),
    project: z.string().trim().min(1).describe('Template name or display name.'),
    task: Prompt,
    role: z.string().trim().min(1).optional().describe("Preset; else the template's default."),
    adopt: z.boolean().default(false).describe('Finish a creation that failed halfway.'),
  }),
  output: z.object({ agent: Agent }),
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
  async handler(request, { services, ...call }) {
    const { agent, result } = await services.creator.create(request, call);
    const state = `It is ${agent.status}.`;
    if (result === 'existed') {
      return warning(
        `"${agent.name}" is an agent already, so the task was not sent again. ${state} Check it with get_agent_logs.`,
        { agent },
      );
    }
    const done = `${result === 'created' ? 'Created' : 'Adopted'} "${agent.name}"`;
    if (agent.status === 'failed') {
      const hint = 'Repair the cause in Coder, or remove it with delete_agent.';
      return failed(
        new ToolError('upstream', `${done}, but it failed. ${agent.status_reason ?? ''}`, { hint }),
        { agent },
      );
    }
    return ok(`${done}. ${state} Follow it with get_agent_details.`, { agent });
  },
});
