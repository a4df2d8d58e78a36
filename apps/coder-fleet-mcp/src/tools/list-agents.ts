import { countOf } from '@quarterdeck/base';
import { ok, pageInput, pageOf, pageOutput, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentSummary, NamePattern, STATUSES } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { agentsView } from './shared/views.js';

const MAX_NAMED = 50;

export const listAgents = defineTool({
  name: 'list_agents',
  title: 'List agents',
  description:
    'Your coding agents in Coder: counts by status, who needs attention, then each with its latest report and pull request.',
  input: z.object({
    status_filter: z.enum(STATUSES).optional(),
    project_filter: z.string().trim().min(1).optional().describe('Template name or display name.'),
    name_pattern: NamePattern.optional(),
    ...pageInput(200),
  }),
  output: z.object({
    counts: z.record(z.string(), z.int()),
    needs_attention: z.array(z.string()),
    agents: z.array(AgentSummary),
    ...pageOutput,
  }),
  annotations: READS,
  cli: { aliases: ['list'], view: agentsView },
  async handler(
    { status_filter: status, project_filter: project, name_pattern: pattern, ...paging },
    { services, signal },
  ) {
    const agents = await services.directory.list({ status, project, pattern }, signal);
    const { items, position, note } = pageOf(
      agents.map((agent) => AgentSummary.parse(agent)),
      paging,
    );
    const counts = STATUSES.map(
      (word) => [word, agents.filter((agent) => agent.status === word).length] as const,
    ).filter(([, count]) => count > 0);
    const troubled = agents.filter(({ attention }) => attention).map(({ name }) => name);
    const none =
      status || project || pattern
        ? 'No agent matches the filters.'
        : 'No agents. Start one with create_agent_task.';
    const sentences = [
      agents.length > 0
        ? `${countOf(agents.length, 'agent')}: ${counts.map(([word, count]) => `${count} ${word}`).join(', ')}.`
        : none,
      troubled.length > 0 && `${countOf(troubled.length, 'needs', 'need')} attention.`,
      troubled.length > MAX_NAMED && `needs_attention names the first ${MAX_NAMED}.`,
    ];
    return ok(sentences.filter(Boolean).join(' ') + note, {
      counts: Object.fromEntries(counts),
      needs_attention: troubled.slice(0, MAX_NAMED),
      agents: items,
      ...position,
    });
  },
});
