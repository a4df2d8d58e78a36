import * as z from 'zod';
import { type JsonObject, orNull } from './json.js';
import { Limits, Usage } from './report.js';
import { AgentRequest } from './request.js';
import { Run } from './run.js';
import { SessionSandbox } from './sandbox.js';
import { CheckSummary, WorktreeSummary } from './worktree.js';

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
  /** Whoever started it, or started its oldest ancestor. */
  owner: z.string().optional(),
  /** 0 without a parent. */
  depth: z.int().optional(),
  last_run: Run.pick({
    run_id: true,
    status: true,
    error: true,
    waiting_reason: true,
    activity: true,
    warnings: true,
  }).nullish(),
  /** The verdict on its newest turn, as that turn ended. */
  last_check: CheckSummary.optional(),
  /** Its first prompt, or its parameters as JSON. Only on request. */
  task: z.string().optional(),
  /** Summed over its runs, as is `usage`. */
  duration_ms: z.number().optional(),
  usage: Usage.nullish(),
  /** With its descendants. Its cost is null unless the cost of every turn in the tree is known. */
  tree_usage: Usage.nullish(),
  title: z.string().nullish(),
  reference: z.string().nullish(),
  model: z.string().nullish(),
  effort: z.string().nullish(),
  ask: z.boolean().optional(),
  /** As its last run or job left it. */
  worktree: WorktreeSummary.nullish(),
  /** Set once a runner has built it. */
  sandbox: SessionSandbox.nullish(),
  ...Limits.shape,
  /** Its open requests and those of its descendants, oldest first. */
  requests: z.array(AgentRequest).optional(),
  /** Children whose callback will give it another turn, so that its last answer is an interim one. */
  awaited_session_ids: z.array(z.string()).optional(),
});
export type Session = z.output<typeof Session>;

/** Far more than a reply shows, so that the reader masks a secret before it cuts. */
const MAX_TASK_LENGTH = 20_000;

/** A session's `task`, from the parameters of its first run. */
export function taskOf(parameters: JsonObject): string {
  const { prompt } = parameters;
  const isPromptAlone = typeof prompt === 'string' && Object.keys(parameters).length === 1;
  return (isPromptAlone ? prompt : JSON.stringify(parameters, null, 2)).slice(0, MAX_TASK_LENGTH);
}

/** The body of `POST /sessions/wait`. */
export const SessionWait = z.object({
  session_ids: z.array(z.string()).min(1).max(500),
  mode: z.enum(['any', 'all']).default('all'),
  timeout_seconds: z.number().min(0).max(600),
  /** Wait on although a request is open, as for one that somebody else will answer. */
  ignore_requests: z.boolean().default(false),
  /** A session that awaits a child's callback is not yet at rest. */
  through_callbacks: z.boolean().default(false),
});
export type SessionWait = z.input<typeof SessionWait>;
