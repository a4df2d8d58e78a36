import type { ReactNode } from 'react';
import { readTool } from '../data/calls.js';
import { type Answer, usePolling } from '../data/polling.js';
import { isMishap, type TimelineEvent, wordFor } from '../model/process.js';
import { hrefOf } from '../model/route.js';
import { matchesSearch } from '../model/search.js';
import type { Attempt } from '../platform.js';
import { setQuery } from '../route.js';
import { Badge } from '../ui/badge.js';
import { Live } from '../ui/live.js';
import { Rows } from '../ui/rows.js';
import { Empty } from '../ui/states.js';

const SPANS = { '1h': 'Last hour', '6h': 'Last 6 hours', '1d': 'Last day', '7d': 'Last week' };
/** @limit Events in a timeline. Only the newest show. */
const MOST_EVENTS = 500;

interface Page {
  events: TimelineEvent[];
  total_count: number;
  next_offset?: number;
}

/** The tool gives the oldest first, so a long timeline is read from near its end. */
async function readNewest(attempt: Attempt, server: string, args: object): Promise<Answer<Page>> {
  const read = (offset: number): Promise<Answer<Page>> =>
    readTool(attempt, server, 'get_timeline', { ...args, offset, limit: MOST_EVENTS });
  let page = await read(0);
  const start = page.data.total_count - MOST_EVENTS;
  if (start > 0) page = await read(start);
  const events = [...page.data.events];
  while (page.data.next_offset) {
    page = await read(page.data.next_offset);
    events.push(...page.data.events);
  }
  return { ...page, data: { ...page.data, events: events.reverse() } };
}

function clockTime(time: string): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, {
    ...(!isToday && { month: 'short', day: 'numeric' }),
    hour: '2-digit',
    minute: '2-digit',
    second: '2-digit',
  });
}

function Event({ event, showsName }: { event: TimelineEvent; showsName: boolean }): ReactNode {
  const { time, name, host, kind, exit_status, signal, count, last_time, processes, detail } = event;
  const facts = [
    signal ?? (exit_status !== null && `status ${exit_status}`),
    processes ? `${processes} processes` : count > 1 && `${count} times`,
    last_time && `until ${clockTime(last_time)}`,
    detail,
  ];
  const isOfProcess = !/^(daemon|config)_/.test(kind);
  return (
    <>
      <time dateTime={time}>{clockTime(time)}</time>
      <span>
        <Badge word={wordFor(event)} tone={isMishap(event) ? 'bad' : kind === 'started' ? 'good' : 'plain'} />
      </span>
      <span>
        {showsName &&
          (isOfProcess ? (
            <a className="row-link" href={hrefOf('processes', [name], { host })}>
              {name}
            </a>
          ) : (
            name
          ))}{' '}
        <small>{[showsName && host && `on ${host}`, ...facts].filter(Boolean).join(' · ')}</small>
      </span>
    </>
  );
}

interface Props {
  server: string;
  /** Without a name it is of all processes. */
  target: { name?: string; host?: string };
  since?: string;
  search?: string;
}

export function Timeline({ server, target, since: asked, search = '' }: Props): ReactNode {
  const since = Object.keys(SPANS).find((span) => span === asked) ?? '1d';
  const args = { ...target, since };
  const reading = usePolling<Page>([server, 'timeline', args], (attempt) =>
    readNewest(attempt, server, args),
  );
  const { events = [], total_count = 0 } = reading.data ?? {};
  const rows = events
    .map((event, index) => ({ event, place: total_count - index }))
    .filter(({ event }) => matchesSearch(search, [event.name, event.host, wordFor(event)]));
  return (
    <>
      <div className="line">
        <select
          aria-label="Period"
          value={since}
          onChange={({ target }) => setQuery({ since: target.value })}
        >
          {Object.entries(SPANS).map(([span, label]) => (
            <option key={span} value={span}>
              {label}
            </option>
          ))}
        </select>
        {events.length < total_count && (
          <small>
            The newest {events.length} of {total_count}
          </small>
        )}
      </div>
      <Live reading={reading}>
        {() => (
          <Rows
            label="Timeline"
            rows={rows}
            keyOf={({ place }) => place}
            classOf={() => 'event-row'}
            empty={<Empty title={search ? 'No event matches' : 'Nothing happened in that time'} />}
          >
            {({ event }) => <Event event={event} showsName={!target.name} />}
          </Rows>
        )}
      </Live>
    </>
  );
}
