import { countOf } from '@quarterdeck/base';
import { ok, type Outcome, pageOf, type ToolContext, warning } from '@quarterdeck/mcp-core';
import { STATUSES } from '../agent.js';
import type { Services } from '../services.js';
import { unreviewedWorkOf } from '../services/attention.js';
import { ORDERS, readCosts, rowOf } from '../services/overview.js';
import type { AgentsReply, AgentsRequest } from '../tools/list-agents.js';

const MAX_NAMED = 50;

export async function listAgents(
  request: AgentsRequest,
  { services, ...call }: ToolContext<Services>,
): Promise<Outcome<AgentsReply>> {
  const { status_filter: status, project_filter: project, name_pattern: pattern, needs_attention } = request;
  const sort = request.sort ?? (needs_attention ? 'attention' : 'name');
  const countsUnreviewed = needs_attention || sort === 'attention';
  const { agents: all, others } = await services.directory.list({ status, project, pattern }, call.signal);
  const isUnreviewed = ({ agent, record }: (typeof all)[number]): boolean =>
    !agent.attention && unreviewedWorkOf(record) !== undefined;
  const chosen = needs_attention ? all.filter((one) => one.agent.attention ?? isUnreviewed(one)) : all;
  const costs = request.include_cost || sort === 'cost' ? await readCosts(chosen, call) : undefined;
  const agents = chosen
    .map((one, index) => ({ ...rowOf(one, countsUnreviewed), cost_usd: costs?.each[index] }))
    .sort(ORDERS[sort]);

  const { items, position, note } = pageOf(agents, request);
  const counts = STATUSES.map(
    (word) => [word, agents.filter((agent) => agent.status === word).length] as const,
  ).filter(([, count]) => count > 0);
  const troubled = agents.filter(({ attention }) => attention).map(({ name }) => name);
  const unreviewed = countsUnreviewed ? 0 : all.filter(isUnreviewed).length;
  const unknownCosts = agents.filter(({ cost_usd }) => cost_usd === null).length;
  let none =
    status || project || pattern
      ? 'No agent matches the filters.'
      : 'No agents. Start one with create_agent_task.';
  if (all.length > 0) none = `None of ${countOf(all.length, 'agent')} needs attention.`;
  const sentences = [
    agents.length > 0
      ? `${countOf(agents.length, 'agent')}: ${counts.map(([word, count]) => `${count} ${word}`).join(', ')}.`
      : none,
    troubled.length > 0 && `${countOf(troubled.length, 'needs', 'need')} attention.`,
    troubled.length > MAX_NAMED && `needs_attention names the first ${MAX_NAMED}.`,
    unreviewed > 0 && `${countOf(unreviewed, 'has', 'have')} work to review: pass needs_attention.`,
    typeof costs?.total === 'number' &&
      agents.length > 0 &&
      `Together they cost $${costs.total.toFixed(2)}${unknownCosts > 0 ? ' or more' : ''}.`,
    unknownCosts > 0 && `The cost of ${countOf(unknownCosts, 'agent')} is not known. ${costs?.cause}`,
    costs?.unpriced && `It leaves out ${countOf(costs.unpriced, 'request')} that Coder has no price for.`,
    others.length > 0 && `${countOf(others.length, 'workspace has', 'workspaces have')} no agent.`,
    others.length > MAX_NAMED && `workspaces_without_agent names the first ${MAX_NAMED}.`,
  ];
  return (unknownCosts > 0 || costs?.unpriced ? warning : ok)(sentences.filter(Boolean).join(' ') + note, {
    counts: Object.fromEntries(counts),
    needs_attention: troubled.slice(0, MAX_NAMED),
    total_cost_usd: costs?.total,
    workspaces_without_agent: others.length > 0 ? others.slice(0, MAX_NAMED) : undefined,
    agents: items,
    ...position,
  });
}
