import type { ReactNode } from 'react';
import type { BoardProps } from '../board.js';
import { useCan } from '../data/access.js';
import { useList } from '../data/reads.js';
import { type Activity, activityOf, type Agent } from '../model/agent.js';
import { formatCost, withLocalTimes } from '../model/format.js';
import { describeArguments, filtersOf } from '../model/opening-call.js';
import { hrefOf, type Route } from '../model/route.js';
import { matchesSearch } from '../model/search.js';
import { setQuery } from '../route.js';
import { Advice } from '../ui/hint.js';
import { PagedList, Rows } from '../ui/rows.js';
import { Empty } from '../ui/states.js';
import { Ago } from '../ui/time.js';
import { Search, Tabs, View } from '../ui/view.js';
import { AgentBadge, PullRequest } from './labels.js';

const FILTERS: { name?: Activity; label: string; empty: string }[] = [
  { label: 'All', empty: 'No agents' },
  { name: 'attention', label: 'Need attention', empty: 'No agent needs attention' },
  { name: 'working', label: 'Working', empty: 'No agent is working' },
  { name: 'idle', label: 'Idle', empty: 'No agent is idle' },
  { name: 'stopped', label: 'Stopped', empty: 'No agent is stopped' },
];

const setSearch = (q: string): void => setQuery({ q });

function AgentRow({ agent, opens }: { agent: Agent; opens: boolean }): ReactNode {
  const { name, project, role, status_reason, status_since, last_task, cost_usd } = agent;
  return (
    <>
      <div className="agent-name">
        {opens ? (
          <a className="row-link" href={hrefOf('agents', [name])}>
            {name}
          </a>
        ) : (
          <strong>{name}</strong>
        )}
        <small>
          {[project, role, typeof cost_usd === 'number' && formatCost(cost_usd)].filter(Boolean).join(' · ')}
        </small>
      </div>
      <div className="agent-report">
        {status_reason && (
          <p className={agent.attention ? undefined : 'muted'}>
            <Advice text={withLocalTimes(status_reason)} />
          </p>
        )}
        <small className="as-typed">{last_task}</small>
        <small>
          <PullRequest agent={agent} />
        </small>
      </div>
      <div className="agent-state">
        <AgentBadge agent={agent} />
        <small>{status_since && <Ago time={status_since} />}</small>
      </div>
    </>
  );
}

export function AgentList({
  server,
  query,
  call,
}: Omit<BoardProps, 'route'> & Pick<Route, 'query'>): ReactNode {
  const { q = '' } = query;
  const can = useCan(server);
  const sort = can('list_agents', 'sort') ? 'attention' : undefined;
  const list = useList<Agent>(
    server,
    'list_agents',
    'agents',
    { sort, ...filtersOf(call) },
    { atFirst: 1000, pageSize: 500, call },
  );
  const filter = FILTERS.find(({ name }) => name === query.view) ?? FILTERS[0]!;
  const found = (list.data?.rows ?? []).filter((agent) =>
    matchesSearch(q, [agent.name, agent.project, agent.role, agent.attention, agent.status, agent.last_task]),
  );
  const doing = (wanted?: Activity): Agent[] =>
    found.filter((agent) => !wanted || activityOf(agent) === wanted);
  const isNarrowed = describeArguments(call) !== '';
  const tabs = FILTERS.map(({ name, label }) => ({
    label,
    href: hrefOf('agents', [], { ...query, view: name }),
    isCurrent: name === filter.name,
    count: list.data && doing(name).length,
  }));
  return (
    <View
      title="Agents"
      toolbar={
        <>
          <Tabs label="Show" tabs={tabs} />
          <Search label="Filter agents" value={q} onChange={setSearch} />
        </>
      }
    >
      <PagedList list={list}>
        {(all) => (
          <Rows
            label="Agents"
            rows={doing(filter.name)}
            keyOf={({ name }) => name}
            classOf={({ attention }) => (attention ? 'agent-row needs-attention' : 'agent-row')}
            empty={
              <Empty title={q || (isNarrowed && all.length === 0) ? 'No agent matches' : filter.empty}>
                {all.length === 0 && !isNarrowed && <p>Ask the chat to create one.</p>}
              </Empty>
            }
          >
            {(agent) => <AgentRow agent={agent} opens={can('get_agent_details')} />}
          </Rows>
        )}
      </PagedList>
    </View>
  );
}
