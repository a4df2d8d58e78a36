export interface ChatRequest {
  message: string;
  request_id?: string;
  thread_id?: string;
  /** Asks for the stronger model, for this turn only. */
  escalate?: boolean;
  /** An IANA name. By default the service's own zone. */
  time_zone?: string;
  /** False leaves `accumulated` out of each `response_delta`. */
  accumulated?: boolean;
}

export type ErrorType =
  | 'tool_execution_failed'
  | 'mcp_connection_error'
  | 'gemini_api_error'
  | 'timeout'
  | 'invalid_tool_arguments'
  | 'access_ended';

export interface ErrorEvent {
  error_type: ErrorType;
  message: string;
  recoverable: boolean;
}

/** The reply to a request that begins a turn which needs no connection. */
export interface StartedTurn {
  thread_id: string;
  request_id: string;
}

/** `unknown`: the call was sent, and its turn ended before its reply came. */
type CallOutcome = 'ok' | 'warning' | 'error' | 'declined' | 'not_made' | 'unknown';

/** Work that outlasts a turn: an agent session, a merge of sessions, or a Coder agent's task. */
export interface LongWork {
  kind: 'session' | 'merge' | 'agent';
  /** The session's or the merge's id, or the agent's name. */
  id: string;
}

export interface ToolCall {
  call_id: string;
  server: string;
  tool_name: string;
  arguments: Record<string, unknown>;
  status: 'in_progress' | 'completed' | 'failed';
  /** The tool's own message, once it has ended. */
  result?: string;
  /** How it ended, more exactly than `status` says. */
  outcome?: CallOutcome;
  /** What it left under way. Each reports into the thread. */
  follows?: LongWork[];
}

/** One call that waits for a yes, exactly as it will be made. */
export interface PendingAction extends Pick<ToolCall, 'call_id' | 'server' | 'tool_name' | 'arguments'> {
  description: string;
}

export interface Approval {
  approval_id: string;
  summary: string;
  actions: PendingAction[];
}

interface Done {
  final_output: string;
  tools_called: string[];
  success: boolean;
  thread_id: string;
  request_id: string;
  model?: string;
}

export type ChatEvent =
  | { event: 'thinking'; data: { content: string; thread_id: string } }
  | { event: 'tool_call'; data: ToolCall }
  | { event: 'response_delta'; data: { delta: string; accumulated?: string } }
  | { event: 'approval_required'; data: Approval }
  | { event: 'error'; data: ErrorEvent }
  | { event: 'done'; data: Done };

/** The body of a refusal that comes before any stream. */
export interface ErrorReply {
  error: string;
  status: 'error' | 'degraded';
  error_code: string;
  request_id: string;
}
