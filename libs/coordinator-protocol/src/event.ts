import { mapStrings, maskUrlPasswords } from '@quarterdeck/base';
import * as z from 'zod';
import { JsonObject, orNull, shallow, ShallowObject } from './json.js';
import { SessionResult } from './report.js';

/** How many events `GET /sessions/{id}/events` gives by default: the oldest ones. */
export const EVENTS_PAGE_SIZE = 100;

/** Something that happened in a session. Its type says which of the other fields are set. */
export const SessionEvent = z.object({
  id: z.int().optional(),
  /** `run_start`, `message`, `pre_tool`, `post_tool`, `result` or `run_completed`; executors may add others. */
  event_type: z.string(),
  session_id: z.string(),
  timestamp: z.string(),
  role: orNull(z.string()),
  content: orNull(z.array(JsonObject)),
  tool_name: orNull(z.string()),
  tool_input: orNull(z.unknown()),
  tool_output: orNull(z.unknown()),
  error: orNull(z.string()),
  exit_code: orNull(z.int()),
  reason: orNull(z.string()),
  ...SessionResult.shape,
  run_id: z.string().nullish(),
  /** Chosen by the sender, so that sending an event twice stores it once. */
  event_key: z.string().nullish(),
});
export type SessionEvent = z.output<typeof SessionEvent>;

/** The body of `POST /sessions/{id}/events`. */
export const EventRequest = SessionEvent.omit({ id: true }).extend({
  content: orNull(shallow(z.array(JsonObject))),
  tool_input: orNull(shallow(z.unknown())),
  tool_output: orNull(shallow(z.unknown())),
  result_data: orNull(ShallowObject),
  event_key: z.string().max(200).nullish(),
});

/** @limit The events in one batch. More are refused with 422. */
export const MAX_EVENT_BATCH = 1000;

/** The body of `POST /sessions/{id}/events/batch`, which stores them in order, all or none. */
export const EventBatch = z.object({ events: z.array(EventRequest).min(1).max(MAX_EVENT_BATCH) });

const STARTS_WITH_ADDRESS = /^[\w+.:-]{1,64}:\/\//;

/**
 * An event as it is shown. A tool's output may be source code, so of all shapes only an address's password
 * is masked in it. A tool's input may be an edit, so there only a value that is an address is.
 */
export function withToolPasswordsMasked(event: SessionEvent): SessionEvent {
  return {
    ...event,
    tool_input: mapStrings(event.tool_input, (text) =>
      STARTS_WITH_ADDRESS.test(text) ? maskUrlPasswords(text) : text,
    ),
    tool_output: mapStrings(event.tool_output, maskUrlPasswords),
    error: event.error && maskUrlPasswords(event.error),
  };
}
