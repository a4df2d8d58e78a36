import type { ToolReply } from '@quarterdeck/boards/model';

/** The key in a result's `_meta` under which the server names the tools that this caller may use. */
const TOOLS_META = 'quarterdeck/tools';

/** The part of MCP's `CallToolResult` that a view reads. */
export interface ToolResult {
  content?: { type: string; text?: string }[];
  structuredContent?: unknown;
  _meta?: Record<string, unknown>;
}

/** Each tool's arguments, by its name. */
export interface OfferedTools {
  reads: Record<string, string[]>;
  changes: Record<string, string[]>;
}

/** A result without our envelope is the client's own, as when the person declined the call. */
export function replyOf<Data>({ structuredContent, content = [] }: ToolResult): ToolReply<Data> {
  const reply = structuredContent as Partial<ToolReply<Data>> | undefined;
  if (reply?.status) return reply as ToolReply<Data>;
  const message = content.flatMap(({ text }) => text ?? []).join('\n');
  return { status: 'error', message: message || 'The client passed on no result.', data: undefined as Data };
}

export const toolsIn = ({ _meta }: ToolResult): OfferedTools | undefined =>
  _meta?.[TOOLS_META] as OfferedTools | undefined;
