import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { type Environment, parseJson } from '@quarterdeck/base';
import { textAt, valueAt } from '../acp/wire/fields.js';
import { foldersDownTo, readSettings } from './agent-settings.js';
import type { Launch, Preset } from './preset.js';

/** An `ask` rule outranks the `allow` rules in the user's and the project's settings. */
const ALWAYS_ASKED = ['Edit', 'Write', 'NotebookEdit'];
const READING = ['Read', 'Grep', 'Glob', 'Bash'];

const homeOf = (env: Environment): string =>
  env.CLAUDE_CONFIG_DIR ?? path.join(env.HOME ?? os.homedir(), '.claude');

/** The rules by which its settings let it run commands unasked. Asking for all would deny it even `ls`. */
function allowedCommands({ env, cwd }: Launch): unknown[] {
  const folders = [homeOf(env), ...foldersDownTo(cwd).map((folder) => path.join(folder, '.claude'))];
  return folders
    .flatMap((folder) => [`${folder}/settings.json`, `${folder}/settings.local.json`])
    .flatMap((file) => valueAt(parseJson(readSettings(file) ?? ''), 'permissions', 'allow'))
    .filter((rule) => typeof rule === 'string' && /^Bash\b/.test(rule));
}

export const claude: Preset = {
  name: 'claude',
  title: 'Claude Code',
  command: ['claude-agent-acp'],
  install: 'npm install -g @agentclientprotocol/claude-agent-acp@0.101.0',
  logIn: 'claude /login',
  keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'],
  variables: ['ANTHROPIC_BASE_URL'],
  pattern: /^claude-(agent|code)-acp\b/,
  hosts: ['api.anthropic.com:443', 'console.anthropic.com:443', 'platform.claude.com:443'],
  addressVariable: 'ANTHROPIC_BASE_URL',
  state: [
    {
      folder: '.claude',
      variable: 'CLAUDE_CONFIG_DIR',
      files: ['.credentials.json', 'settings.json', 'CLAUDE.md'],
    },
  ],
  runsReadersUnasked: true,

  setUp(launch) {
    const { permissions, mcpServers, costLeftUsd } = launch;
    const commands = permissions.edit ? [] : allowedCommands(launch);
    const servers = permissions.mcp ? [] : mcpServers.map(({ name }) => `mcp__${name}`);
    const ask = [...ALWAYS_ASKED, ...(permissions.read ? [] : READING), ...servers, ...commands];
    const options = {
      settings: { permissions: { ask } },
      strictMcpConfig: true,
      // These change the repository without asking.
      disallowedTools: ['EnterWorktree', 'CronCreate'],
      env: {
        // The policy reads each command as starting in the project folder.
        CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: '1',
        // Its process ends with the turn, so work in the background would be killed after a promise to report on it.
        CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      },
      // It would pay for a further request to the model, for a suggestion that nobody reads.
      promptSuggestions: false,
      // It tells its cost only when a turn ends, but can watch a limit itself.
      maxBudgetUsd: costLeftUsd,
    };
    return { sessionMeta: { claudeCode: { options } } };
  },

  // Its `usage` leaves out its own sub-agents.
  tokensOf({ _meta }) {
    const rows = valueAt(_meta, 'quota', 'model_usage');
    if (!Array.isArray(rows) || rows.length === 0) return undefined;
    const sum = (field: string): number =>
      rows.reduce<number>((total, row) => total + (Number(valueAt(row, 'token_count', field)) || 0), 0);
    return {
      inputTokens: sum('inputTokens'),
      outputTokens: sum('outputTokens'),
      cachedReadTokens: sum('cachedInputTokens'),
      cachedWriteTokens: sum('cachedWriteTokens'),
    };
  },

  // On macOS the login is in the keychain, and a cloud provider has its own.
  hasLogin: (env) =>
    process.platform === 'darwin' ||
    Object.keys(env).some((name) => name.startsWith('CLAUDE_CODE_USE_')) ||
    fs.existsSync(path.join(homeOf(env), '.credentials.json')),

  actionOf({ name, _meta }) {
    // Older adapters name the tool only in `_meta`.
    const toolName = name ?? textAt(_meta, 'claudeCode', 'toolName');
    const parts = toolName?.startsWith('mcp__') ? toolName.split('__').slice(1) : [];
    const server = textAt(_meta, 'claudeCode', 'mcpServer', 'name') ?? (parts.length === 2 && parts[0]);
    return server ? { kind: 'mcp', server, tool: parts.at(-1) ?? 'a tool' } : undefined;
  },
};
