export interface BreakerReport {
  state: 'closed' | 'open' | 'half_open';
  failure_count: number;
  last_failure: string | null;
}

export interface ServerStatus {
  /** The bin's name, such as todo-mcp. */
  name: string;
  state: 'connecting' | 'connected' | 'not_configured' | 'unavailable';
  /** Those on offer; a read-only server lacks the ones that change anything. */
  tools: string[];
  problem?: { message: string; hint: string };
}

export interface Status {
  version: string;
  time_zone: string;
  max_input_length: number;
  model: { configured: boolean; name: string; escalation: string | null };
  servers: ServerStatus[];
}
