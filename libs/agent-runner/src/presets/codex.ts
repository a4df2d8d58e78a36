import { textAt, valueAt } from '../acp/fields.js';
import type { Preset } from './preset.js';

const KEYS = ['OPENAI_API_KEY', 'CODEX_API_KEY'];

export const codex: Preset = {
  name: 'codex',
  title: 'Codex',
  command: ['codex-acp'],
  install: 'npm install -g @agentclientprotocol/codex-acp@2.13.0',
  logIn: 'codex login',
  keys: KEYS,
  variables: ['CODEX_HOME'],
  pattern: /^codex\b/,
  usage: { reportsCost: false },

  signInMethod: (offered, env) =>
    KEYS.some((key) => env[key]) ? offered.find(({ id }) => id === 'api-key')?.id : undefined,

  signalsFailure: ({ _meta }) => textAt(_meta, 'codex', 'threadStatus', 'type') === 'systemError',

  actionOf({ _meta, kind, title, rawInput }) {
    const asksForMore = valueAt(rawInput, 'url') ?? valueAt(rawInput, 'additionalPermissions');
    const command = valueAt(rawInput, 'command');
    // With these, it asks for the network or more of the disk besides the command.
    if (command !== undefined && asksForMore) return { kind: 'unknown', title: title ?? 'a tool' };
    const isApproval = kind === 'execute' && title === 'MCP tool call approval' && command === undefined;
    const isCall = _meta?.is_mcp_tool_call === true;
    const server = isCall ? textAt(rawInput, 'server') : isApproval && textAt(rawInput, 'serverName');
    const tool = (isCall && textAt(rawInput, 'tool')) || 'a tool';
    return server ? { kind: 'mcp', server, tool } : undefined;
  },
};
