import type { ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import { isRecord } from '@quarterdeck/base';

/** What a tool call would do, in the policy's terms. */
export type Action =
  | { kind: 'read' | 'edit'; title: string; paths: string[] }
  | { kind: 'command'; command: string; folders: string[] }
  | { kind: 'mcp'; server: string; tool: string }
  | { kind: 'unknown'; title: string };

const PATH_FIELDS = ['path', 'file_path', 'notebook_path'];

function valueAt(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((parent, key) => (isRecord(parent) ? parent[key] : undefined), value);
}

function textAt(value: unknown, ...keys: string[]): string | undefined {
  const found = valueAt(value, ...keys);
  return typeof found === 'string' ? found : undefined;
}

/** ACP has no field for an MCP server, so each agent has its own way. None rests on what a model writes. */
function mcpNames({ _meta, name, kind, title, rawInput }: ToolCallUpdate): (string | undefined)[] {
  const gemini = valueAt(_meta, 'gemini-cli', 'mcp');
  if (gemini) return [textAt(gemini, 'server_name'), textAt(gemini, 'tool_name')];

  const claudeName = name?.startsWith('mcp__') ? name.split('__').slice(1) : [];
  const claudeServer = textAt(_meta, 'claudeCode', 'mcpServer', 'name');
  if (claudeServer) return [claudeServer, claudeName.at(-1)];
  if (claudeName.length === 2) return claudeName;

  if (_meta?.is_mcp_tool_call === true) return [textAt(rawInput, 'server'), textAt(rawInput, 'tool')];
  const isCodexApproval = kind === 'execute' && title === 'MCP tool call approval';
  return isCodexApproval && valueAt(rawInput, 'command') === undefined
    ? [textAt(rawInput, 'serverName')]
    : [];
}

/** Gemini sends the command as the title, and a note: `[in FOLDER] (description)`. */
function geminiCommand({ title, content }: ToolCallUpdate): Action | undefined {
  const note = /^\[(?:in|current working directory) (.*)$/s.exec(
    textAt(content?.[0], 'content', 'text') ?? '',
  )?.[1];
  if (!title || !note?.includes(']')) return undefined;
  // The folder's name may itself hold a bracket.
  const folders = [...note.matchAll(/\]/g)].map(({ index }) => note.slice(0, index));
  return { kind: 'command', command: title, folders };
}

function commandOf(call: ToolCallUpdate): Action | undefined {
  const { rawInput } = call;
  if (!rawInput) return geminiCommand(call);
  const command = textAt(rawInput, 'command');
  // With these, Codex asks for the network or more of the disk besides.
  if (!command || valueAt(rawInput, 'url') || valueAt(rawInput, 'additionalPermissions')) return undefined;
  return { kind: 'command', command, folders: [textAt(rawInput, 'cwd') ?? '.'] };
}

function pathsOf({ locations, content, rawInput }: ToolCallUpdate): string[] {
  return [
    ...(locations ?? []).map(({ path }) => path),
    ...(content ?? []).flatMap((part) => (part.type === 'diff' ? [part.path] : [])),
    ...PATH_FIELDS.flatMap((field) => textAt(rawInput, field) ?? []),
  ];
}

export function actionOf(call: ToolCallUpdate): Action {
  const [server, tool = 'a tool'] = mcpNames(call);
  if (server) return { kind: 'mcp', server, tool };
  const title = call.title ?? 'a tool';
  const unknown: Action = { kind: 'unknown', title };
  // A shell command stays one, even where the agent takes it for reading.
  if (call.kind === 'execute' || valueAt(call.rawInput, 'command') !== undefined) {
    return ['execute', 'read', 'search'].includes(call.kind ?? '') ? (commandOf(call) ?? unknown) : unknown;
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
