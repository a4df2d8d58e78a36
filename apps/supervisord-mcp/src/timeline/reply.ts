// The reply of get_timeline: the entries of all hosts in one order.
import { AppError, countOf } from '@quarterdeck/base';
import { type Outcome, pageOf, type ToolContext } from '@quarterdeck/mcp-core';
import { withWarnings } from '../schemas.js';
import type { Services } from '../services.js';
import { isoTime, parseMoment } from '../time/moment.js';
import type { TimelineReply, TimelineRequest } from '../tools/get-timeline.js';
import { toTimelineEvent } from './entry.js';
import { timelineOf } from './timeline.js';

const DEFAULT_SPAN_SECONDS = 3600;

export async function timelineReply(
  { name, host, limit, offset, ...given }: TimelineRequest,
  { services, signal, deadline }: ToolContext<Services>,
): Promise<Outcome<TimelineReply>> {
  const now = Date.now() / 1000;
  // Without an end, a daemon whose clock is ahead still shows its latest events.
  const until = given.until ? parseMoment(given.until, 'until', now) : Infinity;
  const since = given.since
    ? parseMoment(given.since, 'since', now)
    : Math.min(now, until) - DEFAULT_SPAN_SECONDS;
  if (since > until) {
    throw new AppError('invalid_input', 'since is later than until.', {
      hint: 'since is the older of the two, as in since 2h, until 1h.',
    });
  }
  const { replies, warnings } = await services.hosts.read(host, signal, (daemon, hostSignal) =>
    timelineOf(daemon, services, { since, until, name, deadline }, hostSignal),
  );
  const entries = replies.flatMap(({ value }) => value.entries).sort((a, b) => a.first - b.first);
  const { items, position, note } = pageOf(entries.map(toTimelineEvent), { limit, offset });
  const message = [
    `${countOf(entries.length, 'entry', 'entries')} since ${isoTime(since)}${given.until ? ` until ${isoTime(until)}` : ''}.`,
    ...replies.map(
      ({ daemon, value: { begins = 0 } }) =>
        begins > since &&
        `The daemon's log${daemon.host ? ` on ${daemon.host}` : ''} begins at ${isoTime(begins)}.`,
    ),
    entries.length === 0 && 'An earlier since may have more.',
  ];
  const notes = replies.flatMap(({ daemon, value }) =>
    value.warnings.map((text) => (daemon.host ? `Host ${daemon.host}: ${text}` : text)),
  );
  return withWarnings(message.filter(Boolean).join(' ') + note, [...notes, ...warnings], {
    events: items,
    ...position,
    logs: replies.map(({ daemon, value: { begins } }) => ({
      host: daemon.host,
      begins: begins ? isoTime(begins) : null,
    })),
  });
}
