import type { ReactNode } from 'react';
import { Advice, Empty } from '../components.js';
import { useList } from '../data/reads.js';
import { useCan } from '../data/status.js';
import { type Activity, activityOf, type Agent } from '../model/agent.js';
import { withLocalTimes } from '../model/format.js';
import { hrefOf, type Route } from '../model/route.js';
import { matchesSearch } from '../model/search.js';
import { setQuery } from '../route.js';
import { PagedList, Rows } from '../ui/rows.js';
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

function AgentRow({ agent }: { agent: Agent }): ReactNode {
  const { name, project, role, status_reason, status_since, last_task } = agent;
  return (
    <>
      <div className="agent-name">
        <a className="row-link" href={hrefOf('agents', [name])}>
          {name}
        </a>
        <small>{[project, role].filter(Boolean).join(' · ')}</small>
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

export function AgentList({ server, query }: { server: string; query: Route['query'] }): ReactNode {
  const { q = '' } = query;
  const sort = useCan(server)('list_agents', 'sort') ? 'attention' : undefined;
  const list = useList<Agent>(server, 'list_agents', 'agents', { sort }, { atFirst: 1000, pageSize: 500 });
  const filter = FILTERS.find(({ name }) => name === query.view) ?? FILTERS[0]!;
  const found = (list.data?.rows ?? []).filter((agent) =>
    matchesSearch(q, [agent.name, agent.project, agent.role, agent.attention, agent.status, agent.last_task]),
  );
  const doing = (wanted?: Activity): Agent[] =>
    found.filter((agent) => !wanted || activityOf(agent) === wanted);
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
              <Empty title={q ? 'No agent matches' : filter.empty}>
                {all.length === 0 && <p>Ask the chat to create one.</p>}
              </Empty>
            }
          >
            {(agent) => <AgentRow agent={agent} />}
          </Rows>
        )}
      </PagedList>
    </View>
  );
}
