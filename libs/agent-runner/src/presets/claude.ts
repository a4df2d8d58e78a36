import { textAt } from '../acp/fields.js';
import type { Preset } from './preset.js';

export const claude: Preset = {
  name: 'claude',
  title: 'Claude Code',
  command: ['claude-agent-acp'],
  install: 'npm install -g @agentclientprotocol/claude-agent-acp@0.101.0',
  logIn: 'claude /login',
  keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'],
  variables: ['ANTHROPIC_BASE_URL'],
  pattern: /^claude-(agent|code)-acp\b/,

  actionOf({ name, _meta }) {
    // Older adapters name the tool only in `_meta`.
    const toolName = name ?? textAt(_meta, 'claudeCode', 'toolName');
    const parts = toolName?.startsWith('mcp__') ? toolName.split('__').slice(1) : [];
    const server = textAt(_meta, 'claudeCode', 'mcpServer', 'name') ?? (parts.length === 2 && parts[0]);
    return server ? { kind: 'mcp', server, tool: parts.at(-1) ?? 'a tool' } : undefined;
  },
};
