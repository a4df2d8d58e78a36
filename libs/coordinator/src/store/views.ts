import type { Demands, JsonObject, Run, RunReport, Session } from '@quarterdeck/coordinator-protocol';
import { fromJson } from './documents.js';
import type { RunRow, SessionRow } from './schema.js';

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
] as const;

export function runView(row: Pick<RunRow, (typeof RUN_VIEW_COLUMNS)[number]>): Run {
  return {
    run_id: row.run_id,
    type: row.type,
    session_id: row.session_id,
    agent_name: row.agent_name,
    parameters: fromJson<JsonObject>(row.parameters),
    project_dir: row.project_dir,
    parent_session_id: row.parent_session_id,
    execution_mode: row.execution_mode,
    demands: fromJson<Demands>(row.demands),
    status: row.status,
    runner_id: row.runner_id,
    error: row.error,
    created_at: isoTime(row.created_at),
    claimed_at: isoTimeOrNull(row.claimed_at),
    started_at: isoTimeOrNull(row.started_at),
    completed_at: isoTimeOrNull(row.completed_at),
    timeout_at: isoTime(row.timeout_at),
    activity: row.activity ?? undefined,
    ...(row.completed_at === null ? undefined : fromJson<RunReport>(row.report)),
  };
}

export const SESSION_VIEW_COLUMNS = [
  'session_id',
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
  'input_tokens',
  'output_tokens',
] as const;

export function sessionView(row: Pick<SessionRow, (typeof SESSION_VIEW_COLUMNS)[number]>): Session {
  const { input_tokens, output_tokens } = row;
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
    depth: row.depth,
    duration_ms: row.duration_ms,
    usage: input_tokens + output_tokens > 0 ? { input_tokens, output_tokens } : null,
  };
}
