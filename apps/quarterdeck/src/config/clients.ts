import path from 'node:path';
import { type Environment, expandPath } from '@quarterdeck/base';

export type Entry = Record<string, unknown>;

export interface Client {
  format: 'json' | 'toml';
  /** The key that holds the servers. */
  section: string;
  userFile(env: Environment, platform: NodeJS.Platform): string;
  projectFile?: string;
  /** True if it also reads `NAME.jsonc`, which then counts for more than `NAME.json`. */
  readsJsonc?: boolean;
  /** What a stdio entry has besides its command. */
  stdio?: Entry;
  /** True if `command` is a list that holds the arguments too. */
  hasCommandList?: boolean;
  /** The token is named, never written. Absent where the file takes no HTTP server. */
  http?(url: string): Entry;
  /** What the client would replace in a path. */
  expands?: RegExp;
  /** Keys for which it rejects the whole file, by the kind of entry that has them. */
  rejects?: Record<'stdio' | 'http', string[]>;
}

/** Where desktop programs keep their settings. */
function appFolder(env: Environment, platform: NodeJS.Platform): string {
  if (platform === 'darwin') return expandPath('~/Library/Application Support', env);
  return expandPath(
    platform === 'win32' ? env.APPDATA || '~/AppData/Roaming' : env.XDG_CONFIG_HOME || '~/.config',
    env,
  );
}

const bearer = (reference: string): Entry => ({ headers: { Authorization: `Bearer ${reference}` } });

export const CLIENTS = {
  'claude-code': {
    format: 'json',
    section: 'mcpServers',
    userFile: (env) => expandPath(`${env.CLAUDE_CONFIG_DIR || '~'}/.claude.json`, env),
    projectFile: '.mcp.json',
    stdio: { type: 'stdio' },
    http: (url) => ({ type: 'http', url, ...bearer('${MCP_AUTH_TOKEN}') }),
    expands: /\$\{/,
  },
  'claude-desktop': {
    format: 'json',
    section: 'mcpServers',
    userFile: (env, platform) => path.join(appFolder(env, platform), 'Claude/claude_desktop_config.json'),
  },
  cursor: {
    format: 'json',
    section: 'mcpServers',
    userFile: (env) => expandPath('~/.cursor/mcp.json', env),
    projectFile: '.cursor/mcp.json',
    http: (url) => ({ url, ...bearer('${env:MCP_AUTH_TOKEN}') }),
    expands: /\$\{/,
  },
  vscode: {
    format: 'json',
    section: 'servers',
    userFile: (env, platform) => path.join(appFolder(env, platform), 'Code/User/mcp.json'),
    projectFile: '.vscode/mcp.json',
    stdio: { type: 'stdio' },
    http: (url) => ({ type: 'http', url, ...bearer('${env:MCP_AUTH_TOKEN}') }),
    expands: /\$\{/,
  },
  codex: {
    format: 'toml',
    section: 'mcp_servers',
    userFile: (env) => expandPath(`${env.CODEX_HOME || '~/.codex'}/config.toml`, env),
    projectFile: '.codex/config.toml',
    http: (url) => ({ url, bearer_token_env_var: 'MCP_AUTH_TOKEN' }),
    rejects: {
      stdio: ['http_headers', 'env_http_headers', 'bearer_token'],
      http: ['env', 'env_vars', 'cwd'],
    },
  },
  gemini: {
    format: 'json',
    section: 'mcpServers',
    userFile: (env) => expandPath('~/.gemini/settings.json', env),
    projectFile: '.gemini/settings.json',
    http: (url) => ({ httpUrl: url, ...bearer('${MCP_AUTH_TOKEN}') }),
    expands: /\$[{\w]/,
  },
  opencode: {
    format: 'json',
    section: 'mcp',
    userFile: (env) => expandPath(`${env.XDG_CONFIG_HOME || '~/.config'}/opencode/opencode.json`, env),
    projectFile: 'opencode.json',
    readsJsonc: true,
    stdio: { type: 'local' },
    hasCommandList: true,
    http: (url) => ({ type: 'remote', url, ...bearer('{env:MCP_AUTH_TOKEN}') }),
    expands: /\{(?:env|file):/,
  },
} satisfies Record<string, Client>;

export type ClientName = keyof typeof CLIENTS;

/** The keys that say how a server is reached. We replace these, and leave an entry's others to the user. */
export const TRANSPORT_KEYS = [
  'type',
  'command',
  'args',
  'url',
  'httpUrl',
  'headers',
  'bearer_token_env_var',
];
