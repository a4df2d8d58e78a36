export interface RuleSummary {
  name: string;
  kinds: string[];
  subject?: string;
  /** The tool that it calls, or the host of its webhook. */
  action: string;
  /** Such as `3/hour`. */
  limit: string;
  /** How many items wait for its limit, or for the outcome of an earlier call. */
  waiting: number;
}

/** What one rule did about one cause. */
export interface Firing {
  id: string;
  rule: string;
  item: { server: string; id: string; kind: string; subject: string; summary: string };
  action: string;
  /** `held_back` would have fed the rule with its own result. With `unknown` the call may have been made. */
  status: 'running' | 'retrying' | 'done' | 'warning' | 'failed' | 'unknown' | 'held_back';
  message: string;
  attempts: number;
  /** The session that it started or resumed. */
  session_id?: string;
  created_at: string;
  updated_at: string;
}

export interface RulesStatus {
  file: string;
  /** Why no rule is in force. */
  problem?: { message: string; hint: string };
  rules: RuleSummary[];
  /** Newest first, and at most the request's `limit`. */
  firings: Firing[];
  total_count: number;
}
