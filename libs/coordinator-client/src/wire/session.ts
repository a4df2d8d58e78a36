import * as z from 'zod';
import { JsonObject, orNull } from './json.js';

/** `idle` is a finished turn whose process is still alive. */
export const SessionStatus = z.enum([
  'pending',
  'running',
  'idle',
  'stopping',
  'stopped',
  'finished',
  'failed',
]);
export type SessionStatus = z.output<typeof SessionStatus>;

/** A conversation with an agent. */
export const Session = z.object({
  session_id: z.string(),
  status: SessionStatus,
  created_at: z.string(),
  project_dir: orNull(z.string()),
  agent_name: orNull(z.string()),
  last_resumed_at: orNull(z.string()),
  parent_session_id: orNull(z.string()),
  executor_session_id: orNull(z.string()),
  executor_profile: orNull(z.string()),
  hostname: orNull(z.string()),
});
export type Session = z.output<typeof Session>;

/** An agent's answer. */
export const SessionResult = z.object({ result_text: orNull(z.string()), result_data: orNull(JsonObject) });
export type SessionResult = z.output<typeof SessionResult>;
