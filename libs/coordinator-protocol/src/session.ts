import * as z from 'zod';
import { orNull } from './json.js';
import { Usage } from './report.js';
import { Run } from './run.js';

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
  // Only our own coordinator sends the rest.
  /** 0 without a parent. */
  depth: z.int().optional(),
  last_run: Run.pick({
    run_id: true,
    status: true,
    error: true,
    waiting_reason: true,
    activity: true,
  }).nullish(),
  /** Summed over its runs, as is `usage`. */
  duration_ms: z.number().optional(),
  usage: Usage.nullish(),
});
export type Session = z.output<typeof Session>;

/** The body of `POST /sessions/wait`. */
export const SessionWait = z.object({
  session_ids: z.array(z.string()).min(1).max(500),
  mode: z.enum(['any', 'all']).default('all'),
  timeout_seconds: z.number().min(0).max(600),
});
export type SessionWait = z.input<typeof SessionWait>;
