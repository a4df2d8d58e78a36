import type { ReactNode } from 'react';
import { readTool } from '../data/calls.js';
import { usePolling } from '../data/polling.js';
import { useList } from '../data/reads.js';
import { hrefOf, type Route } from '../model/route.js';
import { matchesSearch } from '../model/search.js';
import { ORCHESTRATOR, type Session } from '../model/session.js';
import { missingParents, treeOf } from '../model/tree.js';
import { setQuery } from '../route.js';
import { PagedList } from '../ui/rows.js';
import { Empty } from '../ui/states.js';
import { Search, Tabs, View } from '../ui/view.js';
import { SessionRows } from './rows.js';

const FILTERS = { All: undefined, Running: 'running', Failed: 'failed', Finished: 'finished' };
/**
 * The tool has no search, so the page looks through this many of the newest.
 * @limit The newest sessions that the page's search covers. Older ones are not found.
 */
const SEARCHED = 1000;
const MOST_ANCESTORS = 30;
const SLOW_MS = 10_000;

/** The older sessions that the listed ones descend from. */
function useAncestors(listed: Session[]): Session[] {
  const missing = missingParents(listed);
  const reading = usePolling<Session[]>(
    [ORCHESTRATOR, 'ancestors', missing],
    async (attempt) => {
      const found: Session[] = [];
      let wanted = missing;
      while (wanted.length > 0 && found.length < MOST_ANCESTORS) {
        const { data } = await readTool<Session>(attempt, ORCHESTRATOR, 'get_agent_session_status', {
          session_id: wanted[0],
        });
        found.push(data);
        wanted = missingParents([...listed, ...found]);
      }
      return {
        data: found.filter(({ status }) => status !== 'not_existent'),
        readAt: Date.now(),
        refreshInMs: SLOW_MS,
      };
    },
    { isEnabled: missing.length > 0, keepsPrevious: true },
  );
  const isListed = new Set(listed.map(({ session_id }) => session_id));
  return missing.length > 0 ? (reading.data ?? []).filter(({ session_id }) => !isListed.has(session_id)) : [];
}

const matches = (
  { session_id, title, reference, agent_name, project_dir, owner }: Session,
  search: string,
): boolean => matchesSearch(search, [session_id, title, reference, agent_name, project_dir, owner]);

const setSearch = (q: string): void => setQuery({ q });

export function SessionList({ query: { status, q = '' } }: Pick<Route, 'query'>): ReactNode {
  const list = useList<Session>(
    ORCHESTRATOR,
    'list_agent_sessions',
    'sessions',
    { status },
    q ? { atFirst: SEARCHED, everyMs: SLOW_MS } : {},
  );
  const isFiltered = Boolean(status ?? q);
  const ancestors = useAncestors(isFiltered ? [] : (list.data?.rows ?? []));
  const tabs = Object.entries(FILTERS).map(([label, value]) => ({
    label,
    href: hrefOf('sessions', [], { status: value, q }),
    isCurrent: value === status,
  }));
  return (
    <View
      title="Sessions"
      note={!q && list.data?.total.toLocaleString('en')}
      toolbar={
        <>
          <Tabs label="Status" tabs={tabs} />
          <Search label="Search sessions" value={q} onChange={setSearch} />
        </>
      }
    >
      {/* A list's warning is about open requests, which the rows show. */}
      <PagedList list={{ ...list, warning: undefined }}>
        {(rows) => (
          <SessionRows
            label="Sessions"
            rows={treeOf([...rows.filter((session) => matches(session, q)), ...ancestors])}
            empty={
              isFiltered ? (
                <Empty
                  title={
                    list.data?.hasMore ? `None of the newest ${rows.length} matches` : 'No session matches'
                  }
                />
              ) : (
                <Empty title="No sessions">
                  <p>Work that is handed to an agent shows here. Send it a todo, or ask in the chat.</p>
                </Empty>
              )
            }
          />
        )}
      </PagedList>
    </View>
  );
}
