import { AppError, countOf } from '@quarterdeck/base';
import { pageInput, pageOf, pageOutput, READS } from '@quarterdeck/mcp-core';
import { table } from '@quarterdeck/terminal';
import * as z from 'zod';
import { HostInput, Name, withWarnings } from '../schemas.js';
import { defineTool } from '../services.js';
import { isoTime, Moment, parseMoment } from '../time/moment.js';
import { TimelineEvent, toTimelineEvent } from '../timeline/entry.js';
import { timelineOf } from '../timeline/timeline.js';

const DEFAULT_SPAN_SECONDS = 3600;

export const getTimeline = defineTool({
  name: 'get_timeline',
  title: 'Tell what happened',
  description: 'Starts, exits, give-ups and config changes on all hosts, oldest first, with repeats counted.',
  input: z.object({
    since: Moment.optional().describe('15m, 2d or a time; default 1h.'),
    until: Moment.optional(),
    name: Name.optional().describe('Process, group or glob.'),
    ...HostInput,
    ...pageInput(),
  }),
  output: z.object({
    events: z.array(TimelineEvent),
    ...pageOutput,
    logs: z.array(z.object({ host: z.string().optional(), begins: z.string().nullable() })),
  }),
  annotations: READS,
  cli: {
    aliases: ['timeline'],
    positional: ['name'],
    view: ({ events }) => [
      table(events, [
        // An age such as "5 min ago" would hide the order within an incident.
        { field: 'time', kind: 'name', value: ({ time }) => new Date(time).toLocaleString('sv') },
        'host',
        'name',
        {
          field: 'kind',
          kind: 'name',
          style: ({ kind, expected }) => (expected === false || kind === 'gave_up' ? 'red' : undefined),
        },
        'count',
        {
          field: 'exit_status',
          heading: 'status',
          value: (event) => event.exit_status ?? event.signal,
          kind: 'plain',
        },
        'detail',
      ]),
    ],
  },
  async handler({ name, host, limit, offset, ...given }, { services, signal, deadline }) {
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
  },
});
