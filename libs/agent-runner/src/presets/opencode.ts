import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { withSettings } from './json-variable.js';
import type { Preset } from './preset.js';

const CONFIG = 'OPENCODE_CONFIG_CONTENT';

export const opencode: Preset = {
  name: 'opencode',
  title: 'opencode',
  command: ['opencode', 'acp'],
  install: 'npm install -g opencode-ai@1.19.5',
  logIn: 'opencode auth login',
  keys: ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY', 'OPENROUTER_API_KEY'],
  variables: [CONFIG],
  pattern: /^opencode\b/i,
  modes: ['build'],
  usage: { cost: 'after_turn', tokens: 'last_request' },

  // It asks nothing unless its settings say so. The last rule that matches wins, and an agent's rules come last.
  setUp({ env, permissions }) {
    const reading = permissions.read ? 'allow' : 'deny';
    const permission = {
      '*': 'ask',
      ...Object.fromEntries(['edit', 'bash', 'webfetch', 'external_directory'].map((tool) => [tool, 'ask'])),
      ...Object.fromEntries(['read', 'glob', 'grep', 'list', 'lsp'].map((tool) => [tool, reading])),
      todowrite: 'allow',
      skill: 'allow',
      // A sub-agent's requests and its own questions never reach an ACP client, so the turn would hang.
      task: 'deny',
      question: 'deny',
      plan_enter: 'deny',
    };
    return {
      env: withSettings(env, CONFIG, {
        permission,
        agent: { build: { permission } },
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
