import { table, type View } from '@quarterdeck/terminal';
import type { AgentRow } from '../../agent.js';

/** How a terminal shows a list of agents. */
export const agentsView = ({
  agents,
  workspaces_without_agent,
}: {
  agents: AgentRow[];
  workspaces_without_agent?: string[];
}): View => [
  table(agents, [
    'name',
    'status',
    { field: 'status_since', heading: 'since', minor: true },
    {
      field: 'cost_usd',
      heading: 'cost',
      value: ({ cost_usd }) => (typeof cost_usd === 'number' ? `$${cost_usd.toFixed(2)}` : null),
    },
    { field: 'project', kind: 'plain', minor: true },
    { field: 'role', kind: 'plain', minor: true },
    { field: 'created_at', minor: true },
    {
      field: 'pull_request_state',
      heading: 'pr',
      value: ({ pull_request_url, pull_request_state, review }) =>
        review?.replaceAll('_', ' ') ?? pull_request_state ?? (pull_request_url && 'reported'),
      minWidth: 8,
    },
    {
      field: 'last_task',
      heading: 'latest',
      value: ({ attention, status, status_reason, last_task }) =>
        [attention !== status && attention, status_reason ?? last_task].filter(Boolean).join(': '),
      style: ({ attention }) => (attention ? 'yellow' : undefined),
      minWidth: 24,
    },
    { field: 'pull_request_url', heading: 'url', minor: true },
  ]),
  { facts: { workspaces_without_agent } },
];
