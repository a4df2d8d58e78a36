import { expect, test } from 'vitest';
import { folderWith, settingsOf } from '../../test/support.js';
import { checkAgents } from './check-agents.js';

const programs = (...names: string[]): string =>
  folderWith(Object.fromEntries(names.map((name) => [name, ''])), 0o755);

test('suggests what is on PATH, with the adapter that is missing', async () => {
  const [check] = await checkAgents(settingsOf({ PATH: programs('gemini', 'claude', 'codex', 'codex-acp') }));
  expect(check?.status).toBe('warning');
  expect(check?.repair).toContain('AGENT_COMMAND="gemini --acp"');
  expect(check?.repair).toContain('trust the folder');
  expect(check?.repair).toContain('npm install -g @agentclientprotocol/claude-agent-acp');
  expect(check?.repair).not.toContain('@agentclientprotocol/codex-acp');
});

test('says what to install when there is nothing', async () => {
  expect((await checkAgents(settingsOf({ PATH: programs() })))[0]?.repair).toContain('install an ACP agent');
});

test('checks each configured agent', async () => {
  const profiles = { gone: { command: 'absent' }, keyless: { command: 'a', pass_env: ['KEY'] } };
  const home = folderWith({ 'profiles.json': JSON.stringify(profiles) });
  expect(
    await checkAgents(settingsOf({ PATH: programs('a'), AGENT_COMMAND: 'a', QUARTERDECK_HOME: home })),
  ).toMatchObject([
    { name: 'agent default', status: 'ok' },
    { name: 'agent gone', status: 'error', detail: 'absent is not on PATH.' },
    { name: 'agent keyless', status: 'warning' },
  ]);
});

test('reports a broken profiles file', async () => {
  const home = folderWith({ 'profiles.json': '{' });
  const [check] = await checkAgents(settingsOf({ QUARTERDECK_HOME: home }));
  expect([check?.status, check?.detail]).toEqual(['error', expect.stringContaining(home)]);
});

test.each([
  [{ AGENT_COMMAND: 'gemini --acp' }, true],
  [{ AGENT_COMMAND: 'gemini --acp --skip-trust' }, false],
  [{ AGENT_COMMAND: 'gemini --acp', GEMINI_CLI_TRUST_WORKSPACE: 'true' }, false],
  [{ AGENT_COMMAND: 'codex-acp' }, false],
])('with %j, says how to trust a folder: %s', async (env, says) => {
  const [check] = await checkAgents(settingsOf({ PATH: programs('gemini', 'codex-acp'), ...env }));
  expect([check?.status, check?.detail.includes('trust the folder')]).toEqual(['ok', says]);
});
