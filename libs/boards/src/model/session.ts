export const ORCHESTRATOR = 'orchestrator-mcp';

export interface AgentRequest {
  request_id: string;
  session_id: string;
  kind: 'permission' | 'question';
  summary: string;
  summary_is_cut?: boolean;
  expires_at: string;
}

interface Usage {
  input_tokens: number;
  output_tokens: number;
  cost_usd: number | null;
}

/** How a set-up or a check ended. `passed` is null once the files have changed since. */
export interface CommandResult {
  command: string;
  passed: boolean | null;
  exit_status: number | null;
  timed_out?: boolean;
  stale?: boolean | null;
  attempts?: number;
  output?: string;
}

/** A row of `list_agent_sessions`, or the answer of `get_agent_session_status`. */
export interface Session {
  session_id: string;
  status: string;
  status_reason?: string;
  run_id?: string;
  title?: string;
  task?: string;
  reference?: string;
  /** Only for an admin. */
  owner?: string;
  parent_session_id?: string | null;
  agent_name?: string | null;
  project_dir?: string;
  created_at?: string;
  duration_ms?: number;
  /** Its own and its descendants'. */
  requests?: AgentRequest[];
  warnings?: string[];
  usage?: Usage;
  session_usage?: Usage;
  tree_usage?: Usage;
  last_check?: CommandResult;
  worktree?: {
    branch: string;
    target?: string;
    removed: boolean;
    merged_commit?: string;
    kept_ref?: string;
  };
}

export const isUnderWay = (status: string): boolean => ['pending', 'running', 'stopping'].includes(status);

export const hasOpenWork = ({ worktree }: Session): boolean =>
  worktree?.removed === false && !worktree.merged_commit;

export const titleOf = ({ title, agent_name, session_id }: Session): string =>
  title ?? `${agent_name ?? 'Session'} ${session_id}`;

/** The one word that tells a person most. */
export function stateOf(session: Session): string {
  const { status, requests, worktree, last_check } = session;
  if (requests?.length) return 'asks';
  if (isUnderWay(status)) return status;
  if (worktree?.merged_commit) return 'merged';
  if (worktree?.kept_ref) return 'discarded';
  if (status === 'failed') return last_check?.passed === false ? 'check failed' : status;
  if (status === 'stopped') return status;
  return hasOpenWork(session) ? 'to review' : 'finished';
}

/** With its descendants'. */
export const usageOf = ({ tree_usage, session_usage, usage }: Session): Usage | undefined =>
  tree_usage ?? session_usage ?? usage;
