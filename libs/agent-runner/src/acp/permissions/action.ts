import type { ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import { isRecord } from '@quarterdeck/mcp-core';

/** What a tool call would do, in the policy's terms. */
export type Action =
  | { kind: 'read' | 'edit'; title: string; paths: string[] }
  | { kind: 'command'; command: string; folder?: string }
  | { kind: 'mcp'; server: string; tool: string }
  | { kind: 'unknown'; title: string };

function textAt(value: unknown, ...keys: string[]): string | undefined {
  const found = keys.reduce((parent, key) => (isRecord(parent) ? parent[key] : undefined), value);
  return typeof found === 'string' ? found : undefined;
}

export function actionOf(call: ToolCallUpdate): Action {
  const title = call.title ?? 'a tool';
  const server = textAt(call._meta, 'gemini-cli', 'mcp', 'server_name');
  if (server)
    return { kind: 'mcp', server, tool: textAt(call._meta, 'gemini-cli', 'mcp', 'tool_name') ?? '' };
  const paths = [
    ...(call.locations ?? []).map(({ path }) => path),
    ...(call.content ?? []).flatMap((part) => (part.type === 'diff' ? [part.path] : [])),
  ];
  switch (call.kind) {
    case 'read':
    case 'search':
      return { kind: 'read', title, paths };
    case 'edit':
    case 'delete':
    case 'move':
      return { kind: 'edit', title, paths };
    case 'execute':
      return { kind: 'command', command: textAt(call.rawInput, 'command') ?? title };
    default:
      return { kind: 'unknown', title };
  }
}
