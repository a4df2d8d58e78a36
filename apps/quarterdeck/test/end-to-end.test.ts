import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { binPath, cleanEnvironment, isAlive, temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';

/** The real bundles on free ports. With --demo no daemon of this machine is looked for. */
async function upDemo(extraEnv = {}) {
  const env = cleanEnvironment({ TMPDIR: temporaryFolder(), ...extraEnv });
  const up = spawn(process.execPath, [binPath('quarterdeck'), 'up', '--demo', '--port', '0', '--json'], {
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(up, 'exit');
  onTestFinished(async () => void (up.kill(), await exited));
  const [line] = await once(createInterface({ input: up.stdout }), 'line');
  const { servers, assistant, token_file, demo } = JSON.parse(line);
  const { folder } = demo;
  const log = fs.readFileSync(path.join(folder, 'supervisord.log'), 'utf8');
  const pids = [...log.matchAll(/with pid (\d+)/g)].map(([, pid]) => Number(pid));
  pids.push(JSON.parse(fs.readFileSync(path.join(folder, 'home/coordinator.json'), 'utf8')).pid);
  const addresses = [
    ...[...servers, assistant].flatMap(({ url }) => url ?? []),
    servers[0].backend?.address,
  ].filter(Boolean);
  const answers = (url) =>
    fetch(new URL('/health', url)).then(
      () => true,
      () => false,
    );
  return {
    up,
    exited,
    servers,
    assistant,
    ...demo,
    env,
    token: fs.readFileSync(token_file, 'utf8').trim(),
    /** How many of the daemon, its programs, the servers, the simulator and the local coordinator still run. */
    survivors: async () =>
      pids.filter(isAlive).length + (await Promise.all(addresses.map(answers))).filter(Boolean).length,
  };
}

test('a real client controls a real process through `up`, and Ctrl+C leaves nothing', async () => {
  const { up, exited, servers, assistant, folder, token, survivors } = await upDemo();
  expect(servers).toMatchObject([
    { name: 'coder-fleet-mcp', backend: { origin: 'simulated' }, tool: 'list_agents' },
    { name: 'supervisord-mcp', backend: { origin: 'example' }, tool: 'list_processes', read_only: false },
    { name: 'orchestrator-mcp', backend: { origin: 'default' }, tool: 'list_agent_blueprints' },
    { name: 'todo-mcp', tool: 'list_todos' },
  ]);
  expect(servers.map(({ status }) => status === 'error')).toEqual([false, false, false, false]);
  expect(await survivors()).toBe(11);

  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(servers[1].url), { requestInit }));
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;
  expect((await call('get_process_status', { name: 'mailer' })).data.process.state).toBe('FATAL');
  const { pid } = (await call('get_process_status', { name: 'web' })).data.process;
  expect(isAlive(pid)).toBe(true);
  expect((await call('stop_process', { name: 'web' })).success).toBe(true);
  expect(isAlive(pid)).toBe(false);
  await client.close();
  const viaPage = await fetch(`${assistant.url}/api/tools/supervisord-mcp/get_process_status`, {
    method: 'POST',
    body: '{"name":"web"}',
    ...requestInit,
  });
  expect((await viaPage.json()).data.process.state).toBe('STOPPED');

  process.kill(-up.pid, 'SIGINT');
  expect(await exited).toEqual([0, null]);
  expect(await survivors()).toBe(0);
  expect(fs.existsSync(folder)).toBe(false);
});

test('no process or file survives when `up` is killed', async () => {
  const { up, survivors, env } = await upDemo();
  expect(await survivors()).toBeGreaterThan(4);
  up.kill('SIGKILL');
  await expect.poll(survivors).toBe(0);
  await expect.poll(() => fs.readdirSync(env.TMPDIR)).toEqual([]);
});

test("the private daemon's programs are not kept in the real daemon's folder", async () => {
  const real = temporaryFolder();
  const { servers, folder, token } = await upDemo({ SUPERVISORD_PROGRAMS_DIR: real });
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(servers[1].url), { requestInit }));
  const added = await client.callTool({ name: 'add_process', arguments: { name: 'toy', command: 'true' } });
  await client.close();
  expect(added.structuredContent.success).toBe(true);
  expect(fs.readdirSync(path.join(folder, 'conf.d'))).toContain('quarterdeck-toy.conf');
  expect(fs.readdirSync(real)).toEqual([]);
});
