import * as z from 'zod';
import { Blueprint } from './blueprint.js';
import { AdditionalDemands, Demands } from './demands.js';
import { JsonObject, orNull, ShallowObject } from './json.js';
import { Limits, RunReport, SessionResult, Usage } from './report.js';
import { AgentRequest } from './request.js';
import { AncestorRights } from './rights.js';
import { SandboxBounds } from './sandbox.js';
import { WorktreeOptions, WorktreePlan } from './worktree.js';

const RunType = z.enum(['start_session', 'resume_session']);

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

export const IfBusy = z.enum(['refuse', 'queue', 'interrupt']);
export type IfBusy = z.output<typeof IfBusy>;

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
  // Only our own coordinator sends the rest.
  /** Why a pending run has not begun, or why an active one cannot end. */
  waiting_reason: z.string().nullish(),
  /** What a running agent last did. */
  activity: z.string().nullish(),
  /** The open requests of its session and of that session's descendants, oldest first. */
  requests: z.array(AgentRequest).optional(),
  ...RunReport.shape,
  result: SessionResult.nullish(),
});
export type Run = z.output<typeof Run>;

/** The body of `POST /runs`. */
export const RunRequest = z.object({
  type: RunType,
  parameters: ShallowObject,
  /** Required to resume. A start may choose its own. */
  session_id: z.string().nullish(),
  agent_name: z.string().nullish(),
  project_dir: z.string().nullish(),
  parent_session_id: z.string().nullish(),
  execution_mode: ExecutionMode.default('sync'),
  additional_demands: AdditionalDemands.nullish(),
  scope: ShallowObject.nullish(),
  idempotency_key: z.string().min(1).max(200).nullish(),
  /** Work in a git worktree of the project. */
  worktree: z.boolean().nullish(),
  /** For a resume of a session that is at work. The default is `queue`. */
  if_busy: IfBusy.nullish(),
  /**
   * For a resume in a worktree: first merge the target's tip into it, and leave conflicts to the agent.
   * By default that is done if the session has been through a merge since its last turn.
   */
  merge_target: z.boolean().nullish(),
  // The session keeps the rest, until a resume gives another value.
  title: z.string().min(1).max(200).nullish(),
  /** What the work is for, such as `todo:5` or a URL. */
  reference: z.string().min(1).max(2000).nullish(),
  model: z.string().min(1).max(200).nullish(),
  effort: z.string().min(1).max(200).nullish(),
  /** Store what the policy does not settle as a request, where it would be denied. */
  ask: z.boolean().nullish(),
  ...Limits.shape,
  ...WorktreeOptions.shape,
});
export type RunRequest = z.input<typeof RunRequest>;

export const RunAccepted = z.object({
  run_id: z.string(),
  session_id: z.string(),
  status: RunStatus,
  /** True when the idempotency key had been used before. */
  replayed: z.boolean().optional(),
  /** The run that a resume found at work, and queued behind or interrupted. */
  busy_run_id: z.string().optional(),
});
export type RunAccepted = z.output<typeof RunAccepted>;

/** A run as a runner's poll hands it over. Its `worktree` is the one that the session already has. */
export const ClaimedRun = Run.extend({
  scope: JsonObject.nullish(),
  resolved_agent_blueprint: Blueprint.nullish(),
  /** Lets the agent act as its own session, and as nothing else, while the run is active. */
  run_token: z.string().optional(),
  /** Credentials that the coordinator filled into the blueprint, for the runner to mask. */
  secret_values: z.array(z.string()).optional(),
  /** The W3C trace context of the call that asked for the run. */
  traceparent: z.string().optional(),
  timeout_seconds: z.number().optional(),
  executor_session_id: z.string().nullish(),
  /** For a resume, oldest first: all earlier turns if there is no conversation to load, else missed callbacks. */
  undelivered_parameters: z.array(JsonObject).optional(),
  wants_worktree: z.boolean().optional(),
  worktree_plan: WorktreePlan.nullish(),
  merge_target: z.boolean().nullish(),
  sandbox: SandboxBounds.nullish(),
  model: z.string().nullish(),
  effort: z.string().nullish(),
  ask: z.boolean().optional(),
  /** Sent with `ask`. */
  ancestors: z.array(AncestorRights).optional(),
  /** The tightest limits of the session and its ancestors. The coordinator enforces them. */
  limits: Limits.optional(),
  /** What may still be spent under those, as of the claim. */
  cost_left_usd: z.number().optional(),
  /** Of the session's earlier runs. Agents report cost as a total for the conversation. */
  usage_before: Usage.nullish(),
});
export type ClaimedRun = z.output<typeof ClaimedRun>;

/** Our coordinator sends its version in this header, by which a client knows that it may use the additions. */
export const COORDINATOR_HEADER = 'x-quarterdeck-coordinator';
