import type { Redactor } from '@quarterdeck/base';
import type { SessionEvent } from '@quarterdeck/coordinator-protocol';
import { PAGE_BYTES, pageOfText } from '@quarterdeck/mcp-core';
import { table, type View } from '@quarterdeck/terminal';
import * as z from 'zod';
import { textOf } from './event-text.js';

export const EventRow = z.object({
  offset: z.int(),
  timestamp: z.string(),
  type: z.string(),
  role: z.string().optional(),
  tool: z.string().optional(),
  text: z.string().optional(),
  next_text_offset: z.int().optional(),
});
type EventRow = z.output<typeof EventRow>;

/**
 * One tool's output must not crowd out the rest of a page.
 * @limit An event's text in a page of several events. `limit: 1` and `text_offset` read the rest.
 */
const PREVIEW_BYTES = 2000;

/** The rows for a page of events that begins at `offset`. */
export function eventRows(
  events: SessionEvent[],
  { offset, limit, text_offset }: { offset: number; limit: number; text_offset: number },
  redactor: Redactor,
): EventRow[] {
  return events.map((event, index) => {
    // Masked before it is cut, since half a secret would not be recognised.
    const whole = textOf(redactor.maskFields(event));
    const { text, next_offset } = pageOfText(whole, text_offset, limit === 1 ? PAGE_BYTES : PREVIEW_BYTES);
    return {
      offset: offset + index,
      timestamp: event.timestamp,
      type: event.event_type,
      role: event.role ?? undefined,
      // A command's tool is named by the command itself.
      tool: event.tool_name ? redactor.mask(event.tool_name, { byShape: true }) : undefined,
      text: text || undefined,
      next_text_offset: next_offset,
    };
  });
}

export function eventsView({ events }: { events: EventRow[] }): View {
  if (events.length === 1) return [{ facts: events[0]! }];
  return [
    table(events, [
      { field: 'offset', kind: 'name' },
      { field: 'timestamp', heading: 'time', minor: true },
      {
        field: 'type',
        heading: 'event',
        kind: 'text',
        minWidth: 16,
        value: ({ type, role, tool }) => role ?? [type, tool].filter(Boolean).join(' '),
      },
      { field: 'text', minWidth: 30 },
    ]),
    events.length > 0 && { prose: '--offset N --limit 1 shows one event whole.', style: 'dim' },
  ];
}
