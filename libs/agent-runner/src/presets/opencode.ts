import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { isRecord } from '@quarterdeck/base';
import { parse } from 'jsonc-parser';
import { valueAt } from '../acp/wire/fields.js';
import { foldersDownTo, jsonIn, merged, readSettings, withSettings } from './agent-settings.js';
import type { Launch, Preset } from './preset.js';

const CONFIG = 'OPENCODE_CONFIG_CONTENT';
/** An agent of our own, since settings for `build` are merged in the user's order, and the last rule wins. */
const AGENT = 'quarterdeck';
const READERS = ['read', 'glob', 'grep', 'list', 'lsp'];
const HARMLESS = ['todowrite', 'skill'];
/** A sub-agent's requests and its own questions never reach an ACP client, so the turn would hang. */
const NEVER = ['task', 'question', 'plan_enter'];

const recordAt = (value: unknown, ...keys: string[]): Record<string, unknown> => {
  const found = valueAt(value, ...keys);
  return isRecord(found) ? found : {};
};

/** The user's and the project's settings. A faulty file is for opencode to complain of. */
function ownSettings({ env, cwd }: Launch): Record<string, unknown> {
  const home = env.HOME ?? os.homedir();
  const global = path.join(env.XDG_CONFIG_HOME ?? path.join(home, '.config'), 'opencode');
  const above = foldersDownTo(cwd);
  const folders = [
    global,
    ...above,
    ...[home, ...above].map((each) => path.join(each, '.opencode')),
    env.OPENCODE_CONFIG_DIR,
  ];
  const files = folders.flatMap((each) => (each ? [`${each}/opencode.json`, `${each}/opencode.jsonc`] : []));
  const layers = [`${global}/config.json`, env.OPENCODE_CONFIG, ...files].map((file) =>
    recordAt(parse((file && readSettings(file)) || '{}')),
  );
  return [...layers, jsonIn(env, CONFIG)].reduce(merged, {});
}

/** It asks us for all that is not harmless, and what the user's rules deny stays denied. */
function rulesFor(own: Record<string, unknown>, mayRead: boolean): Record<string, unknown> {
  const free = [...HARMLESS, ...(mayRead ? READERS : [])];
  const denied = [...NEVER, ...(mayRead ? [] : READERS)];
  const capped = (tool: string, rule: unknown): unknown =>
    isRecord(rule)
      ? Object.fromEntries(Object.entries(rule).map(([pattern, each]) => [pattern, capped(tool, each)]))
      : rule === 'deny' || free.includes(tool)
        ? rule
        : 'ask';
  const { '*': forAll, ...named } = own;
  const ours = [
    ...['*', 'edit', 'bash', 'webfetch'].map((tool) => [tool, 'ask']),
    ...free.map((tool) => [tool, 'allow']),
  ];
  const rules: Record<string, unknown> =
    forAll === 'deny' ? { '*': 'deny' } : (Object.fromEntries(ours) as Record<string, unknown>);
  for (const [tool, rule] of Object.entries(named)) {
    const kept = capped(tool, rule);
    rules[tool] = isRecord(kept) ? { '*': rules[tool] ?? rules['*'], ...kept } : kept;
  }
  return merged(rules, Object.fromEntries(denied.map((tool) => [tool, 'deny'])));
}

export const opencode: Preset = {
  name: 'opencode',
  title: 'opencode',
  command: ['opencode', 'acp'],
  install: 'npm install -g opencode-ai@1.19.5',
  logIn: 'opencode auth login',
  keys: ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY', 'OPENROUTER_API_KEY'],
  variables: [CONFIG],
  pattern: /^opencode\b/i,
  modes: [AGENT, 'build'],
  hosts: [
    'api.anthropic.com',
    'api.openai.com',
    'generativelanguage.googleapis.com',
    'openrouter.ai',
    'models.dev',
  ].map((host) => `${host}:443`),
  state: [
    { folder: '.local/share/opencode', variable: 'XDG_DATA_HOME', below: 'opencode', files: ['auth.json'] },
    {
      folder: '.config/opencode',
      variable: 'XDG_CONFIG_HOME',
      below: 'opencode',
      files: ['config.json', 'opencode.json', 'opencode.jsonc'],
      serversKey: 'mcp',
      // It would install its plugin package there from npm, and each run would report that host as blocked.
      readOnlyWith: ['.gitignore'],
    },
  ],
  usage: { cost: 'after_turn', tokens: 'last_request' },

  // It asks nothing unless its settings say so, and an agent's rules outrank the general ones.
  setUp(launch) {
    const own = ownSettings(launch);
    const build = recordAt(own, 'agent', 'build');
    const rulesIn = ({ permission }: Record<string, unknown>): Record<string, unknown> =>
      typeof permission === 'string' ? { '*': permission } : recordAt(permission);
    const permission = rulesFor(merged(rulesIn(own), rulesIn(build)), launch.permissions.read);
    return {
      env: withSettings(launch.env, CONFIG, {
        // For a profile that names another mode.
        permission,
        agent: { [AGENT]: { model: build.model, variant: build.variant, mode: 'primary', permission } },
        mcp: Object.fromEntries(Object.keys(recordAt(own, 'mcp')).map((name) => [name, { enabled: false }])),
        experimental: { continue_loop_on_deny: true },
      }),
    };
  },

  hasLogin: (env) =>
    fs.existsSync(
      path.join(
        env.XDG_DATA_HOME ?? path.join(env.HOME ?? os.homedir(), '.local/share'),
        'opencode/auth.json',
      ),
    ),

  // An MCP call is known only by its title, SERVER_TOOL. A title that a model wrote comes with a location.
  actionOf({ kind, title = '', locations }, servers) {
    if (kind !== 'other' || locations?.length || !/^[\w-]+$/.test(title)) return undefined;
    const prefixOf = (server: string): string => `${server.replace(/[^\w-]/g, '_')}_`;
    const server = servers.find((name) => title.startsWith(prefixOf(name)));
    return server ? { kind: 'mcp', server, tool: title.slice(prefixOf(server).length) } : undefined;
  },
};
