import fs from 'node:fs';
import path from 'node:path';
import { runBin } from '@quarterdeck/testing';
import { expect } from 'vitest';
import { describeRealAgent } from './real-agent-suite.js';

describeRealAgent({
  name: 'codex',
  key: 'OPENAI_API_KEY',
  model: { offered: 'gpt-5.6-luna', requested: /^gpt-5.6-luna$/ },
  reportsCost: false,
  asks: ['and waits', 'in the background'],

  async addOwnServers(env) {
    const { status, stderr } = await runBin('quarterdeck', ['config', 'codex', '--write'], env);
    expect(status, stderr).toBe(0);
    const file = path.join(env.HOME, '.codex/config.toml');
    const config = fs.readFileSync(file, 'utf8');
    for (const server of ['orchestrator', 'todo']) expect(config).toContain(`[mcp_servers.${server}]\n`);
    // Otherwise a short turn could miss the server only because it is slow to start.
    fs.writeFileSync(file, config.replace('[mcp_servers.todo]\n', '$&required = true\n'));
  },
});
