import { ok, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { Agent, AgentName } from '../agent.js';
import { defineTool } from '../define-tool.js';

export const getAgentDetails = defineTool({
  name: 'get_agent_details',
  title: 'Show an agent',
  description:
    "One agent's status and the reason for it, its project, role, latest report and Coder ids. For what it said, use get_agent_logs.",
  input: z.object({ agent_name: AgentName }),
  output: z.object({ agent: Agent }),
  annotations: READS,
  async handler({ agent_name }, { services, signal }) {
    const agent = await services.directory.details(agent_name, signal);
    return ok(`"${agent.name}" is ${agent.status}.`, { agent });
  },
});
