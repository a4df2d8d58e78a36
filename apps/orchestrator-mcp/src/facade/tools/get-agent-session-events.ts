import { countOf } from '@quarterdeck/base';
import { SessionStatus } from '@quarterdeck/coordinator-protocol';
import { countThatFits, fitPage, ok, pageInput, pageOutput, READS, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { EventRow, eventRows, eventsView } from '../sessions/event-rows.js';
import { unknownSession } from '../sessions/sessions.js';

export const getAgentSessionEvents = defineTool({
  name: 'get_agent_session_events',
  title: "Read a session's events",
  description:
    "A session's transcript, oldest first: messages, tool calls and results, also while it runs. tail gives the " +
    'newest events. Long texts are cut unless limit is 1.',
  input: z.object({
    session_id: z.string().trim().min(1),
    tail: z.boolean().default(false),
    ...pageInput(50),
    text_offset: z.int().min(0).default(0),
  }),
  output: z.object({
    session_id: z.string(),
    status: SessionStatus,
    status_reason: z.string().optional(),
    events: z.array(EventRow),
    ...pageOutput,
  }),
  annotations: READS,
  cli: { view: eventsView },
  async handler({ session_id, tail, limit, offset: from, text_offset }, context) {
    const { signal, services } = context;
    const sessions = await context.sessions();
    // Read first, so that a status that says "over" comes with all of the turn's events.
    const turn = await sessions.newest(session_id, signal);
    if (!turn) throw unknownSession(session_id);
    const count = async (): Promise<number> =>
      (await sessions.events(session_id, { limit: 1, offset: 0 }, signal)).total;
    const offset = tail ? Math.max(from, (await count()) - limit) : from;
    const { events, total, isCut } = await sessions.events(session_id, { limit, offset }, signal);

    const rows = eventRows(events, { offset, limit, text_offset }, services.redactor);
    const skipped = tail ? rows.length - countThatFits(rows.toReversed()) : 0;
    const { items, position, note } = fitPage(rows.slice(skipped), { offset: offset + skipped, total });
    const message = [
      `Session ${session_id} is ${turn.status}, with ${countOf(total, 'event')}.`,
      offset > 0 && offset === total ? ' None is new.' : note,
      items.some((row) => row.next_text_offset) &&
        " For the rest of a text, pass its event's offset, limit 1, and its next_text_offset as text_offset.",
      isCut && ` This coordinator lists only a session's first ${total} events; there may be more.`,
    ];
    return (isCut ? warning : ok)(message.filter(Boolean).join(''), {
      session_id,
      status: turn.status,
      status_reason: turn.reason,
      events: items,
      ...position,
    });
  },
});
