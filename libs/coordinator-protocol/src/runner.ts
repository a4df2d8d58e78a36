import * as z from 'zod';
import { ClaimedJob } from './job.js';
import { orNull, shallow, ShallowObject } from './json.js';
import { ClaimedRun } from './run.js';

/** A row of `GET /runners`. */
export const Runner = z.object({
  runner_id: z.string(),
  hostname: orNull(z.string()),
  status: orNull(z.string()),
  registered_at: orNull(z.string()),
  /** Only our own coordinator sends it. */
  api_level: z.int().nullish(),
});
export type Runner = z.output<typeof Runner>;

/** An agent that a runner has configured. It is offered as a blueprint of the same name. */
export const AgentProfile = z.object({ name: z.string(), description: z.string() });
export type AgentProfile = z.output<typeof AgentProfile>;

/** A procedural agent that belongs to one runner. */
export const RunnerAgent = z.object({
  name: z.string(),
  command: z.string(),
  description: z.string().nullish(),
  parameters_schema: ShallowObject.nullish(),
  output_schema: ShallowObject.nullish(),
});
export type RunnerAgent = z.output<typeof RunnerAgent>;

/** The body of `POST /runner/register`. */
export const Registration = z.object({
  hostname: z.string(),
  project_dir: z.string(),
  executor_profile: z.string(),
  executor: shallow(z.looseObject({ type: z.string().nullish(), command: z.string().nullish() })).nullish(),
  tags: z.array(z.string()).nullish(),
  require_matching_tags: z.boolean().nullish(),
  agents: z.array(RunnerAgent).nullish(),
  // Only our own coordinator reads the rest.
  /** New with each process. It may register again at once, and promises to await the answer to `started`. */
  instance_id: z.string().nullish(),
  /** Besides `executor.type`. */
  executor_types: z.array(z.string()).nullish(),
  profiles: z.array(AgentProfile).nullish(),
  /** For each nesting depth, so that waiting parents never hold their children's slots. */
  max_runs: z.int().positive().nullish(),
  /** It gets no run that needs a higher level. */
  api_level: z.int().positive().nullish(),
});
export type Registration = z.output<typeof Registration>;

export const Registered = z.object({
  runner_id: z.string(),
  poll_endpoint: z.string(),
  poll_timeout_seconds: z.number(),
  heartbeat_interval_seconds: z.number(),
  api_level: z.int().optional(),
});
export type Registered = z.output<typeof Registered>;

/** What `GET /runner/runs` answers, unless it is a 204. One field is set. */
export const PollReply = z.object({
  run: ClaimedRun.optional(),
  job: ClaimedJob.optional(),
  stop_sessions: z.array(z.string()).optional(),
  deregistered: z.boolean().optional(),
});
export type PollReply = z.output<typeof PollReply>;
