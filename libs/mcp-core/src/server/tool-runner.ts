import type { Principal } from '@quarterdeck/auth';
import type { Progress } from '../tools/define-tool.js';
import type { Reply } from '../tools/reply.js';

/** The key in a call's `_meta` for the caller's request id, since stdio has no headers. */
export const REQUEST_ID_META = 'quarterdeck/request_id';

/** What a transport knows about a call, besides the tool and its arguments. */
export interface CallOptions {
  principal: Principal;
  signal?: AbortSignal;
  header?: (name: string) => string | undefined;
  progress?: (update: Progress) => void;
  /** For the log. It outranks the X-Request-ID header. */
  requestId?: unknown;
  traceparent?: string;
}

/** The part of the runtime that resources, prompts and a server's own commands are built on. */
export interface ToolRunner {
  /** Rejects only for a tool that does not exist. Every other failure is a reply. */
  call(name: string, given: unknown, options: CallOptions): Promise<Reply>;
  allows(name: string, principal: Principal): boolean;
}

/** A reading tool's `data`; undefined if the call failed. */
export type ReadTool = (tool: string, args?: Record<string, unknown>) => Promise<unknown>;

export function readerOf(runner: ToolRunner, caller: CallOptions): ReadTool {
  return async (tool, args = {}) => (await runner.call(tool, args, caller)).envelope.data;
}
