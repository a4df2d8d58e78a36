import { textAt, valueAt } from '../acp/wire/fields.js';
import type { Action } from '../acp/permissions/action.js';
import type { ToolCall } from '../acp/wire/shapes.js';
import type { Preset } from './preset.js';

const STATE = { folder: '.gemini', variable: 'GEMINI_CLI_HOME', below: '.gemini' };

/** It sends the command as the title, and a note: `[in FOLDER] (description)`. */
function commandOf({ title, content }: ToolCall): Action | undefined {
  const note = /^\[(?:in|current working directory) (.*)$/s.exec(
    textAt(content?.[0], 'content', 'text') ?? '',
  )?.[1];
  if (!title || !note?.includes(']')) return undefined;
  // The folder's name may itself hold a bracket.
  const folders = [...note.matchAll(/\]/g)].map(({ index }) => note.slice(0, index));
  return { kind: 'command', command: title, folders };
}

export const gemini: Preset = {
  name: 'gemini',
  title: 'Gemini CLI',
  command: ['gemini', '--acp'],
  install: 'npm install -g @google/gemini-cli@0.72.0',
  logIn: 'gemini',
  keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  variables: ['GOOGLE_GEMINI_BASE_URL'],
  pattern: /^gemini(-cli)?\b/,
  hosts: ['generativelanguage', 'cloudcode-pa', 'oauth2'].map((name) => `${name}.googleapis.com:443`),
  addressVariable: 'GOOGLE_GEMINI_BASE_URL',
  state: [
    { ...STATE, files: ['oauth_creds.json', 'google_accounts.json', 'trustedFolders.json', 'GEMINI.md'] },
    { ...STATE, files: ['settings.json'], serversKey: 'mcpServers' },
  ],
  usage: { cost: 'never', inputIncludesCache: true },

  setUp: ({ permissions }) => ({
    warnings: permissions.read
      ? []
      : ['Gemini CLI reads files without asking, so `read: false` does not hold.'],
  }),

  // It starts a message over when its model's stream breaks.
  restartsMessage: (chunk) => valueAt(chunk, '_meta', 'reset') === true,

  actionOf(call) {
    const server = textAt(call._meta, 'gemini-cli', 'mcp', 'server_name');
    const tool = textAt(call._meta, 'gemini-cli', 'mcp', 'tool_name') ?? 'a tool';
    if (server) return { kind: 'mcp', server, tool };
    return call.kind === 'execute' && !call.rawInput ? commandOf(call) : undefined;
  },

  // It leaves out MCP servers in a folder that it does not trust, and hints at it only on exit.
  denialsIn: (lastLines, servers) =>
    lastLines.some((line) => /folder is not trusted|untrusted folder/.test(line))
      ? servers.map(
          (name) =>
            `connect to ${name}: Gemini does not trust this folder. Trust it in Gemini, or add --skip-trust to the agent's command`,
        )
      : [],
};
