/** A row of `list_agents`. */
export interface Agent {
  name: string;
  status: string;
  status_reason: string | null;
  status_since: string | null;
  /** Why it needs a person. */
  attention?: string;
  project: string | null;
  role: string | null;
  last_task: string | null;
  created_at: string | null;
  pull_request_url?: string;
  pull_request_state?: string;
  review?: string;
}

export interface AgentDetails extends Agent {
  cost_usd?: number;
  unpriced_requests?: number;
  failure?: { message: string; log_lines: string[] };
}

export type Activity = 'attention' | 'working' | 'idle' | 'stopped';

export function activityOf({ attention, status }: Agent): Activity {
  if (attention) return 'attention';
  if (status === 'idle') return 'idle';
  return ['busy', 'starting', 'pending', 'canceling'].includes(status) ? 'working' : 'stopped';
}
