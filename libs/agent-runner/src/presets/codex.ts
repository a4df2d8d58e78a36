import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { AppError, type Environment, isRecord, parseJson } from '@quarterdeck/base';
import { parse as parseToml } from 'smol-toml';
import { joined } from '../acp/permissions/paths.js';
import { textAt, valueAt } from '../acp/wire/fields.js';
import { splitCommand } from '../agents/command-line.js';
import { foldersDownTo, jsonIn, readSettings, withSettings } from './agent-settings.js';
import type { Launch, Preset } from './preset.js';

const KEYS = ['OPENAI_API_KEY', 'CODEX_API_KEY'];
const MCP_STARTUP_MS = 30_000;

const homeOf = (env: Environment): string => env.CODEX_HOME || path.join(env.HOME ?? os.homedir(), '.codex');

function settingsIn(file: string): unknown {
  const text = readSettings(file) ?? '';
  try {
    return parseToml(text);
  } catch (cause) {
    // The parser's message quotes the file, which may hold a key.
    throw new AppError('invalid_input', `Codex's settings in ${file} are not valid TOML.`, {
      hint: 'Correct the file.',
      cause,
    });
  }
}

/** The MCP servers in Codex's own settings, each with the entry that switches it off. */
function ownServers({ env, cwd }: Launch): Map<string, object> {
  const folders = [
    '/etc/codex',
    homeOf(env),
    ...foldersDownTo(cwd).map((folder) => path.join(folder, '.codex')),
  ];
  const layers = [
    ...folders.map((folder) => settingsIn(path.join(folder, 'config.toml'))),
    jsonIn(env, 'CODEX_CONFIG'),
  ];
  const entries = layers
    .map((layer) => valueAt(layer, 'mcp_servers'))
    .filter(isRecord)
    .flatMap(Object.entries);
  // Codex refuses an entry without a transport, and may not have loaded the file that gives it.
  const off = (entry: unknown): object => ({
    ...(textAt(entry, 'url') ? { url: 'http://127.0.0.1:9' } : { command: 'false' }),
    enabled: false,
  });
  return new Map(entries.map(([name, entry]) => [name, off(entry)]));
}

/** Signing in stores the key, and a stored one wins from then on. */
function usesAnotherKey(env: Environment): boolean {
  const given = env.CODEX_API_KEY || env.OPENAI_API_KEY;
  const stored = textAt(parseJson(readSettings(path.join(homeOf(env), 'auth.json')) ?? ''), 'OPENAI_API_KEY');
  return Boolean(given && stored && given.trim() !== stored);
}

/** The adapter leaves a script as one quoted word if it has both kinds of quotes. A program's name would exist. */
function unquoted(command: string, cwd: string): string | undefined {
  if (!/^(?:'[^']*'|"(?:[^"\\$`]|\\["\\])*"|[\w+./:@\]-])+$/.test(command)) return undefined;
  const [script = ''] = splitCommand(command);
  return /\s/.test(script) && !fs.existsSync(joined(cwd, script)) ? script : undefined;
}

export const codex: Preset = {
  name: 'codex',
  title: 'Codex',
  command: ['codex-acp'],
  install: 'npm install -g @agentclientprotocol/codex-acp@2.13.0',
  logIn: 'codex login',
  keys: KEYS,
  variables: ['CODEX_HOME', 'CODEX_CONFIG'],
  pattern: /^codex\b/,
  hosts: ['api.openai.com:443', 'auth.openai.com:443', 'chatgpt.com:443'],
  state: [
    { folder: '.codex', variable: 'CODEX_HOME', files: ['auth.json', 'AGENTS.md'] },
    {
      folder: '.codex',
      variable: 'CODEX_HOME',
      files: ['config.toml'],
      serversKey: 'mcp_servers',
      // It would ask GitHub for plugins at each start, and each run would report that host as blocked.
      overrides: { features: { plugins: false } },
    },
  ],
  nestsSandbox: true,
  usage: { cost: 'never' },

  // It uses its own MCP servers without asking, and drops one of ours that has the same name as one of them.
  setUp(launch) {
    const { env, permissions, mcpServers, mayAsk } = launch;
    const own = ownServers(launch);
    const aliasOf = (name: string): string => (own.has(name) ? aliasOf(`${name}_quarterdeck`) : name);
    const warnings = [
      !permissions.read && 'Codex reads files without asking, so `read: false` does not hold.',
      usesAnotherKey(env) &&
        `Codex uses the key that it has stored in ${homeOf(env)}, not the one in the environment. Run \`codex logout\` to change to that one.`,
    ];
    return {
      env: withSettings(env, 'CODEX_CONFIG', {
        mcp_servers: Object.fromEntries(own),
        features: { default_mode_request_user_input: mayAsk },
      }),
      serverAliases: new Map(mcpServers.map(({ name }) => [name, aliasOf(name.replace(/\s/g, '_'))])),
      // Otherwise a short turn can be over before its MCP tools are there.
      sessionMeta: { mcpStartupAwaitTimeoutMs: MCP_STARTUP_MS },
      warnings: warnings.filter((warning) => warning !== false),
    };
  },

  signInMethod: (offered, env) =>
    KEYS.some((key) => env[key]) ? offered.find(({ id }) => id === 'api-key')?.id : undefined,

  asksMeanwhile: ({ _meta }) => textAt(_meta, 'codex', 'delivery') === 'async',

  signalsFailure: ({ _meta }) => textAt(_meta, 'codex', 'threadStatus', 'type') === 'systemError',

  actionOf({ _meta, kind, title, rawInput }) {
    const asksForMore = valueAt(rawInput, 'url') ?? valueAt(rawInput, 'additionalPermissions');
    const command = valueAt(rawInput, 'command');
    // With these, it asks for the network or more of the disk besides the command.
    if (command !== undefined && asksForMore) return { kind: 'unknown', title: title ?? 'a tool' };
    const cwd = textAt(rawInput, 'cwd');
    const script =
      typeof command === 'string' && _meta?.is_mcp_tool_call !== true && cwd && unquoted(command, cwd);
    if (script) return { kind: 'command', command: script, folders: [cwd] };
    const isApproval = kind === 'execute' && title === 'MCP tool call approval' && command === undefined;
    const isCall = _meta?.is_mcp_tool_call === true;
    const server = isCall ? textAt(rawInput, 'server') : isApproval && textAt(rawInput, 'serverName');
    const tool = (isCall && textAt(rawInput, 'tool')) || 'a tool';
    return server ? { kind: 'mcp', server, tool } : undefined;
  },
};
