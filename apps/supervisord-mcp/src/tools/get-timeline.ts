import { pageInput, pageOutput, READS } from '@quarterdeck/mcp-core';
import { table } from '@quarterdeck/terminal';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { HostInput, Name } from '../schemas.js';
import { Moment } from '../time/moment.js';
import { TimelineEvent } from '../timeline/entry.js';

const Input = z.object({
  since: Moment.optional().describe('15m, 2d or a time; default 1h.'),
  until: Moment.optional(),
  name: Name.optional().describe('Process, group or glob.'),
  ...HostInput,
  ...pageInput(),
});

const Output = z.object({
  events: z.array(TimelineEvent),
  ...pageOutput,
  logs: z.array(z.object({ host: z.string().optional(), begins: z.string().nullable() })),
});

export type TimelineRequest = z.output<typeof Input>;
export type TimelineReply = z.input<typeof Output>;

export const getTimeline = defineTool({
  name: 'get_timeline',
  title: 'Tell what happened',
  description: 'Starts, exits, give-ups and config changes on all hosts, oldest first, with repeats counted.',
  input: Input,
  output: Output,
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
  handler: (input, context) => context.services.timeline.read(input, context),
});
