import { HttpResponse } from 'msw';

/** One part of the conversation. The `text` of a tool's call is its input, as JSON or code. */
export interface ModelMessage {
  kind: 'user' | 'model' | 'call' | 'result';
  text: string;
  tool?: string;
}

/** What an agent shows its model, whatever the API. */
export interface ModelRequest {
  messages: ModelMessage[];
  last: ModelMessage;
  /** The names that the agent gives its tools, such as Gemini's `mcp_<server>_<tool>`. */
  tools: string[];
  /** The model that it asks for. */
  model: string;
  /** The request as it came. */
  body: unknown;
}

export interface ToolCall {
  tool: string;
  /** Text only for a tool that takes code. */
  args: Record<string, unknown> | string;
}

interface Failure {
  status: number;
  message: string;
}

/** Text ends the turn. */
export type ModelReply = string | ToolCall | Failure;

export type Answer = (request: ModelRequest) => ModelReply | Promise<ModelReply>;

/** What one answer costs. `input` includes `cached`. */
export interface Tokens {
  input: number;
  cached: number;
  output: number;
}

export const isFailure = (reply: ModelReply): reply is Failure =>
  typeof reply !== 'string' && 'status' in reply;

export const requestOf = (parts: Omit<ModelRequest, 'last'>): ModelRequest => ({
  ...parts,
  last: parts.messages.at(-1) ?? { kind: 'user', text: '' },
});

/** Server-sent events, each named after its `type`. */
export const eventStream = (events: { type: string; [field: string]: unknown }[]): Response =>
  new HttpResponse(events.map((each) => `event: ${each.type}\ndata: ${JSON.stringify(each)}\n\n`).join(''), {
    headers: { 'content-type': 'text/event-stream' },
  });
