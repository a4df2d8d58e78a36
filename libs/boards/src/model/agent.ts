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
  /** In a list, only if it was asked for. */
  cost_usd?: number | null;
}

export interface AgentDetails extends Agent {
  unpriced_requests?: number;
  failure?: { message: string; log_lines: string[] };
}

/** A message's words, or with a `label` a tool's call or result. */
export interface MessagePart {
  label?: string;
  text: string;
}

/** `get_agent_logs` puts a call on a line of its own, and a result after a mark, up to the next mark. */
export function partsOf(content: string): MessagePart[] {
  return content
    .split(/^(\[call \S+\] .*)$|^(?=\[(?:result|error) of \S+\] )/m)
    .filter((part) => part?.trim())
    .map((part) => {
      const [, label, text = part] = /^\[((?:call|result of|error of) \S+)\] ([^]*)/.exec(part) ?? [];
      return { label, text };
    });
}

export type Activity = 'attention' | 'working' | 'idle' | 'stopped';

export function activityOf({ attention, status }: Agent): Activity {
  if (attention) return 'attention';
  if (status === 'idle') return 'idle';
  return ['busy', 'starting', 'pending', 'canceling'].includes(status) ? 'working' : 'stopped';
}
