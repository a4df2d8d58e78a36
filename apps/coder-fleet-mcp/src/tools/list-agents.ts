import { countOf, ok, pageInput, pageOf, pageOutput, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentSummary, STATUSES } from '../agent.js';
import { defineTool } from '../define-tool.js';

export const listAgents = defineTool({
  name: 'list_agents',
  title: 'List agents',
  description: 'Your coding agents in Coder, by name, with status, project, role and latest report.',
  input: z.object({
    status_filter: z.enum(STATUSES).optional(),
    project_filter: z.string().trim().min(1).optional().describe('Template name or display name.'),
    ...pageInput(200),
  }),
  output: z.object({ agents: z.array(AgentSummary), ...pageOutput }),
  annotations: READS,
  async handler({ status_filter: status, project_filter: project, ...paging }, { services, signal }) {
    const agents = await services.directory.list({ status, project }, signal);
    const { items, position, note } = pageOf(
      agents.map((agent) => AgentSummary.parse(agent)),
      paging,
    );
    const counts = STATUSES.flatMap((word) => {
      const { length } = agents.filter((agent) => agent.status === word);
      return length > 0 ? `${length} ${word}` : [];
    });
    const none =
      status || project ? 'No agent matches the filters.' : 'No agents. Start one with create_agent_task.';
    const message = agents.length > 0 ? `${countOf(agents.length, 'agent')}: ${counts.join(', ')}.` : none;
    return ok(message + note, { agents: items, ...position });
  },
});
