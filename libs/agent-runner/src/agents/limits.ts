import os from 'node:os';
import type { Environment } from '@quarterdeck/base';
import { Permissions } from '@quarterdeck/coordinator-protocol';
import type { Preset } from '../presets/preset.js';

const COST = {
  never: 'It reports no cost, so `max_cost_usd` does not hold.',
  after_turn: 'One turn can overrun `max_cost_usd`.',
};
const TOKENS = {
  last_request: 'It reports only part of its tokens, so `max_tokens` does not hold.',
};

/** What the agent could not be held to, if a session asked for the strictest policy and for budgets. */
export function limitsOf(preset: Preset, env: Environment): string[] {
  const permissions = Permissions.parse({ read: false, edit: false, mcp: false });
  const { cost, tokens } = preset.usage ?? {};
  return [
    ...(preset.setUp?.({ cwd: os.tmpdir(), mcpServers: [], env, permissions, mayAsk: false }).warnings ?? []),
    ...(cost ? [COST[cost]] : []),
    ...(tokens ? [TOKENS[tokens]] : []),
  ];
}
