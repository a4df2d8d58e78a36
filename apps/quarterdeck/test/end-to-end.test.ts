import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { binPath, cleanEnvironment, isAlive, temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test, vi } from 'vitest';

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

/** A real MCP client stops a process and adds one, and the page sees it. `real` is the user's programs folder. */
async function controlProcesses({ servers, assistant, folder, token }, real) {
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(servers[1].url), { requestInit }));
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;
  const { pid } = (await call('get_process_status', { name: 'web' })).data.process;
  expect(isAlive(pid)).toBe(true);
  expect((await call('stop_process', { name: 'web' })).success).toBe(true);
  expect(isAlive(pid)).toBe(false);
  // The private daemon's programs are not kept in the real daemon's folder.
  expect((await call('add_process', { name: 'toy', command: 'true' })).success).toBe(true);
  expect(fs.readdirSync(path.join(folder, 'conf.d'))).toContain('quarterdeck-toy.conf');
  expect(fs.readdirSync(real)).toEqual([]);
  await client.close();
  const viaPage = await fetch(`${assistant.url}/api/tools/supervisord-mcp/get_process_status`, {
    method: 'POST',
    body: '{"name":"web"}',
    ...requestInit,
  });
  expect((await viaPage.json()).data.process.state).toBe('STOPPED');
}

test('no process or file survives when `up` is killed', async () => {
  const { up, survivors, env } = await upDemo();
  expect(await survivors()).toBeGreaterThan(4);
  up.kill('SIGKILL');
  await expect.poll(survivors).toBe(0);
  await expect.poll(() => fs.readdirSync(env.TMPDIR)).toEqual([]);
});

test("the demo's tour and a real client work with no key, and Ctrl+C leaves nothing, also in the user's home", async () => {
  const HOME = temporaryFolder();
  fs.writeFileSync(path.join(HOME, '.gitconfig'), '[user]\nname = The user\nemail = user@example.com\n');
  const mine = { HOME, QUARTERDECK_HOME: '', AGENT_COMMAND: 'false', GIT_AUTHOR_NAME: 'The user' };
  const real = temporaryFolder();
  const demo = await upDemo({ ...mine, SUPERVISORD_PROGRAMS_DIR: real });
  const { up, exited, servers, assistant, token, repository, env, survivors } = demo;
  expect(servers).toMatchObject([
    { name: 'coder-fleet-mcp', backend: { origin: 'simulated' }, tool: 'list_agents' },
    { name: 'supervisord-mcp', backend: { origin: 'example' }, tool: 'list_processes', read_only: false },
    { name: 'orchestrator-mcp', backend: { origin: 'default' }, tool: 'list_agent_blueprints' },
    { name: 'todo-mcp', tool: 'list_todos' },
  ]);
  expect(servers.map(({ status }) => status === 'error')).toEqual([false, false, false, false]);
  expect(await survivors()).toBe(11);

  const request = (route, body?) =>
    fetch(assistant.url + route, {
      method: body ? 'POST' : 'GET',
      body: JSON.stringify(body),
      headers: { authorization: `Bearer ${token}` },
    });
  const json = async (route, body?) => (await request(route, body)).json();
  const tool = async (server, name, args) => (await json(`/api/tools/${server}-mcp/${name}`, args)).data;
  /** A turn's answer. What asks for approval gets it. */
  const chat = async (message) => {
    const { body } = await request('/chat/stream', { message });
    for await (const line of createInterface({ input: Readable.fromWeb(body) })) {
      const data = line.startsWith('data: ') ? JSON.parse(line.slice(6)) : {};
      if (data.approval_id && !('approved' in data))
        await request(`/chat/approvals/${data.approval_id}`, { approved: true });
      if ('final_output' in data) return data.final_output;
    }
  };
  const inbox = async () => (await json('/api/inbox?fresh=true')).items;
  const itemOf = (kind, words) =>
    vi.waitUntil(
      async () => (await inbox()).find((item) => item.kind === kind && item.title?.includes(words)),
      { timeout: 60_000, interval: 500 },
    );
  const publishAndMerge = async (words) => {
    const { subject } = await itemOf('session_ready', words);
    const { check } = await tool('orchestrator', 'get_agent_session_result', { session_id: subject });
    expect(check).toMatchObject({ command: 'node --test', passed: true });
    const { branch } = await tool('orchestrator', 'publish_agent_session', { session_id: subject });
    expect(fs.existsSync(path.join(repository, '../origin.git/refs/heads', branch))).toBe(true);
    const { results } = await tool('orchestrator', 'merge_agent_sessions', { session_ids: [subject] });
    expect(results[0].outcome).toBe('merged');
  };

  expect(await json('/api/status')).toMatchObject({ is_demo: true, model: { name: 'scripted-demo-model' } });
  const { request_id } = await itemOf('session_asks', 'sign-off');
  expect(await chat('What needs me?')).toMatch(
    /^\*\*Scripted model.*`mailer` is FATAL.*sign-off" waits for your answer.*`upgrade-deps`: failed.*Todo 1: Show prices/s,
  );
  await tool('orchestrator', 'answer_agent_request', { request_id, answer: '1' });
  await chat('Send todo 1 to an agent');

  for (const words of ['crash of mailer', 'two decimals', 'sign-off']) await publishAndMerge(words);
  await tool('supervisord', 'restart_process', { name: 'mailer' });
  const { process: mailer } = await tool('supervisord', 'get_process_status', { name: 'mailer' });
  expect(mailer.state).toBe('RUNNING');
  await expect
    .poll(async () => JSON.stringify(await tool('supervisord', 'get_logs', { name: 'mailer' })))
    .toContain('Hello there, your order 1043 comes to $8.00. Thank you for your order!');
  await expect
    .poll(async () => (await tool('todo', 'list_todos', { status: 'completed' })).todos)
    .toMatchObject([{ id: 1 }]);
  const left = async () => (await inbox()).filter(({ server }) => server !== 'coder-fleet-mcp');
  await expect.poll(left).toMatchObject([{ kind: 'todo_overdue', subject: '3' }]);
  const people = execFileSync('git', ['log', '--format=%an%n%cn'], {
    cwd: repository,
    env,
    encoding: 'utf8',
  });
  expect(new Set(people.trim().split('\n'))).toEqual(new Set(['Quarterdeck demo']));

  await controlProcesses(demo, real);

  process.kill(-up.pid, 'SIGINT');
  expect(await exited).toEqual([0, null]);
  expect([await survivors(), isAlive(mailer.pid)]).toEqual([0, false]);
  expect([fs.readdirSync(env.TMPDIR), fs.readdirSync(HOME)]).toEqual([[], ['.gitconfig']]);
}, 180_000);
