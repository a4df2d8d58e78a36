import fs from 'node:fs';
import path from 'node:path';
import type { Check } from '@quarterdeck/base';
import { isAlive, scriptedAgentCommand, temporaryFolder } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { contextOf, folderWith } from '../../test/support.js';
import { checkAgents } from './check-agents.js';

const programs = (...names: string[]): string =>
  folderWith(Object.fromEntries(names.map((name) => [name, ''])), 0o755);

const checksOf = (env: Record<string, string>, limitMs?: number, signal = new AbortController().signal) =>
  checkAgents(contextOf(env), signal, limitMs);

const checksOfProfiles = (profiles: object, dotenv = ''): Promise<Check[]> => {
  const home = folderWith({ 'profiles.json': JSON.stringify(profiles), '.env': dotenv });
  return checksOf({ QUARTERDECK_HOME: home, QUARTERDECK_DOTENV: path.join(home, '.env') });
};

test('suggests the presets on PATH, with the adapter that is missing', async () => {
  const [check] = await checksOf({ PATH: programs('gemini', 'claude', 'codex', 'codex-acp') });
  expect(check?.status).toBe('warning');
  expect(check?.repair).toContain('AGENT_COMMAND=claude,codex,gemini,');
  expect(check?.repair).toContain('npm install -g @agentclientprotocol/claude-agent-acp');
  expect(check?.repair).not.toContain('@agentclientprotocol/codex-acp');
  expect((await checksOf({ PATH: programs() }))[0]?.repair).toContain('claude, codex, gemini, opencode');
});

test('a missing program gets the install command of its preset, once', async () => {
  expect(await checksOf({ PATH: programs(), AGENT_COMMAND: 'codex-acp' })).toEqual([
    {
      name: 'agent default',
      status: 'error',
      detail: 'codex-acp is not on PATH.',
      repair: expect.stringContaining('npm install -g @agentclientprotocol/codex-acp'),
    },
  ]);
});

test('reports a broken profiles file', async () => {
  const home = folderWith({ 'profiles.json': '{' });
  const [check] = await checksOf({ QUARTERDECK_HOME: home });
  expect([check?.status, check?.detail]).toEqual(['error', expect.stringContaining(home)]);
});

test('starts each agent, and says what it lacks', async () => {
  const command = scriptedAgentCommand();
  const checks = await checksOfProfiles({
    sound: { command },
    keyless: { command, pass_env: ['KEY'] },
    codex: { command: scriptedAgentCommand('--no-login') },
    other: { command: ['sh', '-c', 'echo Usage: other'] },
    gemini: { command },
  });
  expect(checks).toMatchObject([
    { name: 'agent sound', status: 'ok' },
    {
      status: 'warning',
      detail: expect.stringContaining('passed KEY'),
      repair: expect.stringContaining('.env'),
    },
    { status: 'error', detail: expect.stringMatching(/not (logged|signed) in/) },
    { status: 'error', detail: expect.stringMatching(/Agent Client Protocol[^]*Usage: other/) },
    {
      status: 'ok',
      detail: expect.stringMatching(/^Gemini CLI.*`read: false`.*`max_cost_usd` does not hold/),
    },
  ]);
  expect(JSON.stringify(checks[2])).toMatch(/OPENAI_API_KEY/);
  expect(JSON.stringify(checks[2])).toMatch(/codex login/);
});

test("an agent gets its own key from .env and no other's, and the key is not shown", async () => {
  const command = ['sh', '-c', 'echo "has $ANTHROPIC_API_KEY, and ${OPENAI_API_KEY:-no other}" >&2'];
  const [check] = await checksOfProfiles(
    { claude: { command } },
    'ANTHROPIC_API_KEY=sk-1\nOPENAI_API_KEY=sk-2',
  );
  expect(check?.detail).toContain('has [redacted], and no other');
});

test.each(['the time limit', 'Ctrl+C'])(
  '%s leaves no process and no folder of a silent agent',
  async (cause) => {
    const file = path.join(temporaryFolder(), 'started');
    const AGENT_COMMAND = `sh -c 'sleep 60 & echo $$ $! $PWD > ${file}.new; mv ${file}.new ${file}; wait'`;
    const controller = new AbortController();
    const checking = checksOf({ AGENT_COMMAND }, cause === 'Ctrl+C' ? undefined : 1000, controller.signal);
    await expect.poll(() => fs.existsSync(file)).toBe(true);
    if (cause === 'Ctrl+C') controller.abort();
    expect(await checking).toMatchObject([{ status: 'error' }]);
    const [agent, child, folder = ''] = fs.readFileSync(file, 'utf8').trim().split(' ');
    expect([isAlive(Number(agent)), isAlive(Number(child)), fs.existsSync(folder)]).toEqual([
      false,
      false,
      false,
    ]);
  },
);
