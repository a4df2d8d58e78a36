import type { Tool } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentName, Prompt } from '../agent.js';
import { defineTool } from '../define-tool.js';
import type { Services } from '../services.js';
import { SETTINGS } from '../settings.js';
import { createAgentTask } from './create-agent-task.js';
import { getAgentDetails } from './get-agent-details.js';
import { getAgentLogs } from './get-agent-logs.js';
import { sendAgentInput } from './send-agent-input.js';

function alias(name: string, tool: Tool<Services>): Tool<Services> {
  return {
    ...tool,
    name,
    description: `Another name for ${tool.name}.`,
    isListed: (settings) => settings.get(SETTINGS.legacyNames),
  };
}

const startAgentTask = defineTool({
  ...sendAgentInput,
  input: z.object({ agent_name: AgentName, task_description: Prompt }),
  output: z.object({ agent_name: z.string(), task_description: z.string(), queued: z.boolean().optional() }),
  cli: {},
  async handler({ agent_name, task_description }, context) {
    const { data, ...outcome } = await sendAgentInput.handler(
      { agent_name, input: task_description, when_busy: 'queue', dry_run: false },
      context,
    );
    return { ...outcome, data: { agent_name, ...data, task_description } };
  },
});

/** The names that clients of fleet-mcp call. They always work, but would double the list for a model. */
export const legacyTools = [
  alias('show_agent', getAgentDetails),
  alias('create_agent', createAgentTask),
  alias('start_agent_task', startAgentTask),
  alias('show_agent_log', getAgentLogs),
];
