import type {
  AgentRequest,
  CoordinatorError,
  Job,
  JobRequest,
  JsonObject,
  Run,
  RunReport,
  Session,
  SessionSandbox,
  Usage,
  WorktreeSummary,
} from '@quarterdeck/coordinator-protocol';
import { shownDemands } from '../runs/needs.js';
import { tightestLimits } from '../spending/limits.js';
import { ownSpend, SPEND_COLUMNS, usageOf } from '../spending/spend.js';
import { fromJson } from './documents.js';
import type { JobRow, RequestRow, RunRow, SessionRow } from './schema.js';

export const isoTime = (time: number): string => new Date(time).toISOString();
const isoTimeOrNull = (time: number | null): string | null => (time === null ? null : isoTime(time));

/** A list reads only these, and not each run's copy of its blueprint. */
export const RUN_VIEW_COLUMNS = [
  'run_id',
  'type',
  'session_id',
  'agent_name',
  'parameters',
  'project_dir',
  'parent_session_id',
  'execution_mode',
  'demands',
  'status',
  'runner_id',
  'error',
  'created_at',
  'claimed_at',
  'started_at',
  'completed_at',
  'timeout_at',
  'activity',
  'report',
  'usage',
  'warnings',
] as const;

export function runView(row: Pick<RunRow, (typeof RUN_VIEW_COLUMNS)[number]>): Run {
  const report = row.completed_at === null ? undefined : fromJson<RunReport>(row.report);
  // An older version kept the usage in the report.
  const usage = fromJson<Usage>(row.usage) ?? report?.usage;
  return {
    run_id: row.run_id,
    type: row.type,
    session_id: row.session_id,
    agent_name: row.agent_name,
    parameters: fromJson<JsonObject>(row.parameters),
    project_dir: row.project_dir,
    parent_session_id: row.parent_session_id,
    execution_mode: row.execution_mode,
    demands: shownDemands(row.demands),
    status: row.status,
    runner_id: row.runner_id,
    error: row.error,
    created_at: isoTime(row.created_at),
    claimed_at: isoTimeOrNull(row.claimed_at),
    started_at: isoTimeOrNull(row.started_at),
    completed_at: isoTimeOrNull(row.completed_at),
    timeout_at: isoTime(row.timeout_at),
    activity: row.activity ?? undefined,
    ...report,
    usage: usage && { cached_input_tokens: null, cost_usd: null, ...usage },
    warnings: fromJson<string[]>(row.warnings) ?? undefined,
  };
}

export const SESSION_VIEW_COLUMNS = [
  'session_id',
  'owner',
  'status',
  'created_at',
  'project_dir',
  'agent_name',
  'last_resumed_at',
  'parent_session_id',
  'executor_session_id',
  'executor_profile',
  'hostname',
  'depth',
  'duration_ms',
  'title',
  'reference',
  'model',
  'effort',
  'ask',
  'limits',
  'worktree_summary',
  'merged_at',
  'sandbox',
  ...SPEND_COLUMNS,
] as const;

export function sessionView(row: Pick<SessionRow, (typeof SESSION_VIEW_COLUMNS)[number]>): Session {
  const worktree = fromJson<WorktreeSummary>(row.worktree_summary);
  return {
    session_id: row.session_id,
    status: row.status,
    created_at: isoTime(row.created_at),
    project_dir: row.project_dir,
    agent_name: row.agent_name,
    last_resumed_at: isoTimeOrNull(row.last_resumed_at),
    parent_session_id: row.parent_session_id,
    executor_session_id: row.executor_session_id,
    executor_profile: row.executor_profile,
    hostname: row.hostname,
    owner: row.owner,
    depth: row.depth,
    duration_ms: row.duration_ms,
    usage: usageOf(ownSpend(row)),
    title: row.title,
    reference: row.reference,
    model: row.model,
    effort: row.effort,
    ask: row.ask === 1,
    worktree: worktree && { ...worktree, merged_at: isoTimeOrNull(row.merged_at) ?? undefined },
    sandbox: fromJson<SessionSandbox>(row.sandbox) ?? undefined,
    ...tightestLimits(row),
  };
}

export function jobView(row: JobRow): Job {
  return {
    job_id: row.job_id,
    request: fromJson<JobRequest>(row.request),
    status: row.status,
    hostname: row.hostname,
    activity: row.activity,
    result: fromJson<JsonObject>(row.result),
    error: fromJson<CoordinatorError>(row.error),
  };
}

export function requestView(row: RequestRow): AgentRequest {
  return {
    request_id: row.request_id,
    session_id: row.session_id,
    run_id: row.run_id,
    kind: row.kind,
    summary: row.summary,
    status: row.status,
    created_at: isoTime(row.created_at),
    expires_at: isoTime(row.expires_at),
    answer: row.answer,
    answered_by: row.answered_by,
    answered_by_caller: row.answered_by_caller,
  };
}
