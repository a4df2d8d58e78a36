import type {
  Job,
  RequestKind,
  RequestStatus,
  Run,
  RunStatus,
  SessionStatus,
} from '@quarterdeck/coordinator-protocol';
import { type Generated, type Selectable, sql, type SqlBool } from 'kysely';

// Times are epoch milliseconds, flags are 0 or 1, and documents are JSON text: the same on both engines.
type Flag = Generated<number>;
type Json = string;

interface Sessions {
  seq: Generated<number>;
  session_id: string;
  /** The same in a whole tree. It never changes, so its runs and requests have a copy. */
  owner: string;
  status: SessionStatus;
  parent_session_id: string | null;
  /** Names the tree, and its lock, even after the root is deleted. */
  root_id: string;
  /** One unique part for each session from the root down to this one, so descendants share a prefix. */
  path: string;
  depth: number;
  agent_name: string | null;
  agent_type: 'autonomous' | 'procedural';
  project_dir: string | null;
  /** What its resumes and children inherit. */
  scope: Json | null;
  wants_worktree: Flag;
  worktree: Json | null;
  /** The same without its changed files, for lists. */
  worktree_summary: Json | null;
  /** How many changed files its worktree holds that are not merged. */
  unmerged_files: Generated<number>;
  merged_at: number | null;
  /** The turn after which it was merged, published or discarded, so that this turn needs nobody any more. */
  settled_run_id: string | null;
  /** What its start and resumes chose, with the rights of the agents that did. */
  worktree_options: Json | null;
  /** As its runner last built it. It is never unset. */
  sandbox: Json | null;
  /** Set if an ancestor has a sandbox: a copy of the nearest, which holds if that session is deleted. */
  inherited_sandbox: Json | null;
  executor_session_id: string | null;
  executor_profile: string | null;
  hostname: string | null;
  runner_id: string | null;
  /** The run at the head of its queue, or else the one that ended last. */
  last_run_id: string;
  /** Someone stopped it, so no callback wakes it before it is resumed. */
  halted: Flag;
  stop_requested_at: number | null;
  stop_sent_at: number | null;
  created_at: number;
  last_resumed_at: number | null;
  duration_ms: Generated<number>;
  title: string | null;
  reference: string | null;
  model: string | null;
  effort: string | null;
  ask: Flag;
  /** On spending, each with the rank of its setter. */
  limits: Json | null;
  // Totals of its own runs, the active one included.
  input_tokens: Generated<number>;
  output_tokens: Generated<number>;
  cached_input_tokens: number | null;
  /** The known cost, in billionths of a dollar. */
  cost_nanos: number | null;
  /** How many runs began to work and have no known cost. */
  unpriced_runs: Generated<number>;
  /** What its deleted descendants spent. */
  deleted_spend: Json | null;
}

interface Runs {
  seq: Generated<number>;
  run_id: string;
  session_id: string;
  owner: string;
  root_id: string;
  type: Run['type'];
  status: RunStatus;
  /** It waits behind another run of its session. */
  blocked: Flag;
  depth: number;
  agent_name: string | null;
  parameters: Json;
  project_dir: string | null;
  parent_session_id: string | null;
  execution_mode: Run['execution_mode'];
  /** Set when the parent wants a callback: the tree that it belongs to. */
  callback_root_id: string | null;
  demands: Json;
  scope: Json | null;
  blueprint: Json | null;
  wants_worktree: Flag;
  idempotency_key: string | null;
  request_hash: string | null;
  runner_id: string | null;
  token_hash: string | null;
  timeout_ms: number;
  activity: string | null;
  error: string | null;
  report: Json | null;
  /** The report's check without its output, for lists. */
  check_summary: Json | null;
  /** The status that the runner reported, by which a repeated report is recognised. */
  reported: string | null;
  created_at: number;
  /** When it fails if no runner matches it. */
  timeout_at: number;
  claimed_at: number | null;
  started_at: number | null;
  completed_at: number | null;
  // As a resume gave them. The session takes them over once the run has reached its agent.
  model: string | null;
  effort: string | null;
  /** Set on an interruption: it goes ahead of the queue by sharing the place of the run that it interrupts. */
  place: number | null;
  busy_run_id: string | null;
  interrupted_by: string | null;
  /** Why we stop it, although it has not failed. */
  stop_reason: string | null;
  usage: Json | null;
  warnings: Json | null;
  /** Those of the coordinator, which stay when a runner replaces `warnings`. */
  own_warnings: Json | null;
  /** 0 or 1 as a resume gave it. Null leaves it to the runner. */
  merge_target: number | null;
  /** The W3C trace context of the call that asked for it. */
  traceparent: string | null;
}

interface Jobs {
  seq: Generated<number>;
  job_id: string;
  /** Whoever asked for it. An agent's is its session's owner. */
  owner: string;
  status: Job['status'];
  runner_id: string;
  hostname: string;
  /** The runner's process that began it. */
  instance_id: string | null;
  /** Equal for the same change by the same caller. Null for a read. */
  join_key: string | null;
  /** The `path` of the session whose agent asked for it. */
  caller_path: string | null;
  caller_rights: Json | null;
  /** Its runner ended it, so the same report again is a harmless repeat. */
  is_reported: Flag;
  created_at: number;
  /** When a poll last carried it. */
  offered_at: number | null;
  started_at: number | null;
  /** Set when it ends. */
  kept_until: number | null;
  activity: string | null;
  request: Json;
  error: Json | null;
  result: Json | null;
}

interface Requests {
  seq: Generated<number>;
  request_id: string;
  owner: string;
  session_id: string;
  run_id: string;
  root_id: string;
  /** That of its session. */
  path: string;
  kind: RequestKind;
  status: RequestStatus;
  subject: string;
  /** Its outcome settles the session's later requests with the same subject. */
  remembered: Flag;
  created_at: number;
  expires_at: number;
  answered_by: string | null;
  answered_by_caller: string | null;
  grantable_by: Json;
  summary: string;
  answer: string | null;
}

/** A callback, from the moment it is asked for until it enters a turn of the parent. */
interface PromisedCallbacks {
  child_run_id: string;
  /** The run whose end brings it: the child's, or the one that interrupted that. Null once it is held. */
  ending_run_id: string | null;
  session_id: string;
  parent_session_id: string;
  parent_root_id: string;
}

interface Events {
  id: Generated<number>;
  session_id: string;
  event_key: string;
  body: Json;
}

interface Callbacks {
  seq: Generated<number>;
  child_run_id: string;
  parent_session_id: string;
  outcome: Json;
  /** Null while it is held. */
  resume_run_id: string | null;
}

interface Runners {
  runner_id: string;
  /** Sent by runners that execute nothing before `started` is acknowledged, as ours do. */
  instance_id: string | null;
  registration: Json;
  leaving: Flag;
  registered_at: number;
  last_seen_at: number;
}

export interface Schema {
  sessions: Sessions;
  runs: Runs;
  events: Events;
  callbacks: Callbacks;
  promised_callbacks: PromisedCallbacks;
  requests: Requests;
  runners: Runners;
  jobs: Jobs;
  /** A worktree and an agent's files outlast their session and go by its id, so the id stays its owner's. */
  deleted_sessions: { session_id: string; owner: string };
  /** Kept by triggers, so that a total costs the same however many sessions there are. */
  session_counts: { shard: number; owner: string; status: SessionStatus; agent_name: string; total: number };
  /** One row: since when some coordinator has been sweeping without a break. */
  watch: { id: number; since: number; swept_at: number };
}

export type SessionRow = Selectable<Sessions>;
export type RunRow = Selectable<Runs>;
export type RequestRow = Selectable<Requests>;
export type RunnerRow = Selectable<Runners>;
export type JobRow = Selectable<Jobs>;

/** A run in one of these states belongs to a runner. */
export const ACTIVE: readonly RunStatus[] = ['claimed', 'running', 'stopping'];

export const OPEN_JOB: readonly Job['status'][] = ['pending', 'running'];

/** A session's runs take their turns in the order of this, and then of `seq`. */
export const TURN_PLACE = sql<number>`coalesce(place, seq)`;

/** A literal, since only that lets the database use the index of open requests. */
export const IS_OPEN = sql<SqlBool>`requests.status = 'open'`;
