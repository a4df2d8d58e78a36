import { ANY_DIALECT } from '../../presets/index.js';
import type { Dialect } from '../../presets/preset.js';
import { textAt, valueAt } from '../wire/fields.js';
import type { ToolCall } from '../wire/shapes.js';

/** What a tool call would do, in the policy's terms. */
export type Action =
  | { kind: 'read' | 'edit'; title: string; paths: string[] }
  | { kind: 'command'; command: string; folders: string[] }
  | { kind: 'mcp'; server: string; tool: string }
  | { kind: 'unknown'; title: string };

const PATH_FIELDS = ['path', 'file_path', 'filePath', 'notebook_path'];

function pathsOf({ locations, content, rawInput }: ToolCall): string[] {
  const paths = [
    ...(locations ?? []).map(({ path }) => path),
    ...(content ?? []).flatMap((part) => (part.type === 'diff' && part.path) || []),
    ...PATH_FIELDS.flatMap((field) => textAt(rawInput, field) ?? []),
  ];
  return [...new Set(paths)];
}

/** @param servers The blueprint's names of its MCP servers, by the names that the agent was given. */
export function actionOf(
  call: ToolCall,
  dialect: Dialect = ANY_DIALECT,
  servers = new Map<string, string>(),
): Action {
  const own = dialect.actionOf?.(call, [...servers.keys()]);
  if (own?.kind === 'mcp') {
    // The agent's own server may have the name that the blueprint's was kept from.
    const isNamesake = !servers.has(own.server) && [...servers.values()].includes(own.server);
    return {
      ...own,
      server: isNamesake ? `${own.server} (the agent's own)` : (servers.get(own.server) ?? own.server),
    };
  }
  if (own) return own;
  const title = call.title ?? 'a tool';
  const unknown: Action = { kind: 'unknown', title };
  // A shell command stays one, even where the agent takes it for reading.
  if (call.kind === 'execute' || valueAt(call.rawInput, 'command') !== undefined) {
    const command =
      ['execute', 'read', 'search'].includes(call.kind ?? '') && textAt(call.rawInput, 'command');
    return command ? { kind: 'command', command, folders: [textAt(call.rawInput, 'cwd') ?? '.'] } : unknown;
  }
  switch (call.kind) {
    case 'read':
    case 'search':
      return { kind: 'read', title, paths: pathsOf(call) };
    case 'edit':
    case 'delete':
    case 'move':
      return { kind: 'edit', title, paths: pathsOf(call) };
    default:
      return unknown;
  }
}
