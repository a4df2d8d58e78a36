import * as z from 'zod';
import { AdditionalDemands, Demands } from './demands.js';
import { JsonObject, orNull } from './json.js';

export const RunType = z.enum(['start_session', 'resume_session']);

export const RunStatus = z.enum([
  'pending',
  'claimed',
  'running',
  'stopping',
  'completed',
  'failed',
  'stopped',
]);
export type RunStatus = z.output<typeof RunStatus>;

export const ExecutionMode = z.enum(['sync', 'async_poll', 'async_callback']);
export type ExecutionMode = z.output<typeof ExecutionMode>;

/** One turn of a session. */
export const Run = z.object({
  run_id: z.string(),
  type: RunType,
  session_id: z.string(),
  agent_name: orNull(z.string()),
  parameters: JsonObject.default({}),
  project_dir: orNull(z.string()),
  parent_session_id: orNull(z.string()),
  execution_mode: ExecutionMode.default('sync'),
  demands: orNull(Demands),
  status: RunStatus,
  runner_id: orNull(z.string()),
  error: orNull(z.string()),
  created_at: z.string(),
  claimed_at: orNull(z.string()),
  started_at: orNull(z.string()),
  completed_at: orNull(z.string()),
  timeout_at: orNull(z.string()),
});
export type Run = z.output<typeof Run>;

/** The body of `POST /runs`. */
export const RunRequest = z.object({
  type: RunType,
  parameters: JsonObject,
  /** Required to resume. A start may choose its own. */
  session_id: z.string().nullish(),
  agent_name: z.string().nullish(),
  project_dir: z.string().nullish(),
  parent_session_id: z.string().nullish(),
  execution_mode: ExecutionMode.default('sync'),
  additional_demands: AdditionalDemands.nullish(),
  scope: JsonObject.nullish(),
});
export type RunRequest = z.input<typeof RunRequest>;

export const RunAccepted = z.object({ run_id: z.string(), session_id: z.string(), status: RunStatus });
export type RunAccepted = z.output<typeof RunAccepted>;
