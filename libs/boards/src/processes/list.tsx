import type { ReactNode } from 'react';
import type { BoardProps } from '../board.js';
import { useCan } from '../data/access.js';
import { describeArguments, filtersOf } from '../model/opening-call.js';
import { conditionOf, type Health, healthOf } from '../model/process.js';
import { hrefOf, type Route } from '../model/route.js';
import { matchesSearch } from '../model/search.js';
import { setQuery } from '../route.js';
import { PagedList } from '../ui/rows.js';
import { Empty } from '../ui/states.js';
import { Search, Tabs, View } from '../ui/view.js';
import { ProcessRows, useProcesses } from './rows.js';
import { Timeline } from './timeline.js';

const FILTERS: [Health | undefined, string][] = [
  [undefined, 'All'],
  ['unhealthy', 'Unhealthy'],
  ['running', 'Running'],
  ['stopped', 'Stopped'],
];

const HEALTHS = FILTERS.flatMap(([name]) => name ?? []);

const setSearch = (q: string): void => setQuery({ q });

export function ProcessList({
  server,
  query,
  call,
}: Omit<BoardProps, 'route'> & Pick<Route, 'query'>): ReactNode {
  const { q = '', host } = query;
  const filters = filtersOf(call);
  const list = useProcesses(server, filters, call);
  const hasTimeline = useCan(server)('get_timeline');
  const showsTimeline = hasTimeline && query.view === 'timeline';
  const health = FILTERS.find(([name]) => name === query.view)?.[0];
  const all = list.data?.rows ?? [];
  const hosts = [...new Set([host, ...all.map((row) => row.host)])]
    .filter((each) => each !== undefined)
    .sort();
  const found = all.filter(
    (row) => (!host || row.host === host) && matchesSearch(q, [row.name, row.host, conditionOf(row)]),
  );
  const having = (wanted?: Health): typeof all =>
    (wanted ? [wanted] : HEALTHS).flatMap((each) => found.filter((row) => healthOf(row) === each));
  const hrefTo = (view?: string): string => hrefOf('processes', [], { ...query, view });
  const tabs = FILTERS.map(([name, label]) => ({
    label,
    href: hrefTo(name),
    isCurrent: !showsTimeline && name === health,
    count: list.data && having(name).length,
  }));
  const timelineTab = { label: 'Timeline', href: hrefTo('timeline'), isCurrent: showsTimeline };
  const isNarrowed = describeArguments(call) !== '';
  const empty =
    all.length === 0 && !isNarrowed
      ? 'supervisord runs no programs'
      : q || all.length === 0
        ? 'No process matches'
        : `No process is ${health ?? 'listed'}`;
  return (
    <View
      title="Processes"
      toolbar={
        <>
          <Tabs label="Show" tabs={hasTimeline ? [...tabs, timelineTab] : tabs} />
          {hosts.length > 0 && (
            <select
              aria-label="Host"
              value={host ?? ''}
              onChange={({ target }) => setQuery({ host: target.value })}
            >
              <option value="">All hosts</option>
              {hosts.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          )}
          <Search label="Filter processes" value={q} onChange={setSearch} />
        </>
      }
    >
      {showsTimeline ? (
        <Timeline
          server={server}
          target={{ host: host ?? (filters.host as string | undefined) }}
          since={query.since}
          search={q}
        />
      ) : (
        <PagedList list={list}>
          {() => <ProcessRows rows={having(health)} empty={<Empty title={empty} />} />}
        </PagedList>
      )}
    </View>
  );
}
