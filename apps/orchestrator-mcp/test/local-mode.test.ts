import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { packageInfo } from '@quarterdeck/base';
import { binPath, isAlive, temporaryFolder } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { newHome, resultOf, startHeld } from './home.js';

const node = (args, options) => promisify(execFile)(process.execPath, args, options);

test('delegated work outlives its client, and the process exits once it is done', async () => {
  const home = newHome({ AGENT_ORCHESTRATOR_IDLE_SECONDS: '0.2' });
  const first = await home.connect();
  expect(fs.existsSync(home.folder)).toBe(false);
  const { session_id, finish } = await startHeld(first);
  const { pid } = home.pidFile();
  await first.close();
  expect([await first.server.exited, isAlive(pid)]).toEqual([0, true]);

  finish();
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect(home.pidFile()).toBeUndefined();
  expect(await resultOf(await home.serve(), session_id)).toContain('all done');
});

test('stdio servers share a home folder, and killing the one that started the process, or another, loses nothing', async () => {
  const home = newHome();
  const clients = await Promise.all([home.connect(), home.connect()]);
  const sessions = [await startHeld(clients[0]), await startHeld(clients[1])];
  await clients[0].server.stop('SIGKILL');
  sessions[0].finish();
  expect(await resultOf(clients[1], sessions[0].session_id)).toContain('all done');

  await clients[1].server.stop('SIGKILL');
  sessions[1].finish();
  expect(await resultOf(home.open(), sessions[1].session_id)).toContain('all done');
  expect(home.starts()).toBe(1);
});

test('ten first calls at once start one process', { timeout: 120_000 }, async () => {
  const home = newHome();
  // Each has a lock of its own to contend with, whether in this process or in another.
  const clients = await Promise.all(
    Array.from({ length: 10 }, (_, index) => (index < 2 ? home.connect() : home.open())),
  );
  const answers = await Promise.all(clients.map(({ call }) => call('list_agent_blueprints')));
  expect(answers.map(({ status }) => status)).toEqual(Array(10).fill('ok'));
  expect(home.starts()).toBe(1);
});

test("each client's work is done in its own folder, and the process needs none of them", async () => {
  const home = newHome();
  const [first, second] = [temporaryFolder(), temporaryFolder()];
  fs.writeFileSync(path.join(second, '.env'), 'AGENT_COMMAND=not-this-one');
  const workIn = async (cwd) => {
    const args = [binPath('orchestrator-mcp'), 'start-agent-session', 'pwd', '--json'];
    return JSON.parse((await node(args, { cwd, env: home.env })).stdout);
  };
  expect((await workIn(first)).data.result_text).toBe(first);
  fs.rmSync(first, { recursive: true });
  expect(await workIn(second)).toMatchObject({ status: 'ok', data: { result_text: second } });
  expect(home.starts()).toBe(1);
});

test('without better-sqlite3 the tools are listed, and a call says what to run', async () => {
  const root = temporaryFolder();
  for (const file of ['package.json', 'dist/orchestrator-mcp', 'dist/orchestrator-mcp.mjs'])
    fs.cpSync(path.join(packageInfo().root, file), path.join(root, file), { recursive: true });
  const { env, files } = newHome();
  const run = (...args) => node([path.join(root, 'dist/orchestrator-mcp.mjs'), ...args], { env });
  expect(JSON.parse((await run('--manifest')).stdout).tools).not.toEqual([]);
  await expect(run('list-agent-blueprints')).rejects.toThrow(/better-sqlite3[^]*npm install/);
  expect(fs.existsSync(files.log)).toBe(false);
});

test('a server that only lists its tools loads neither coordinator nor runner', () => {
  const loaded = new Map();
  const load = (file) => {
    if (loaded.has(file)) return;
    loaded.set(file, fs.readFileSync(file, 'utf8'));
    for (const [, next] of loaded.get(file).matchAll(/(?:from|import) ?"(\.[^"]+\.mjs)"/g))
      load(path.resolve(path.dirname(file), next));
  };
  const heavyParts = () =>
    ['function startCoordinator', 'function startRunner', 'SqliteAdapter'].filter((part) =>
      [...loaded.values()].some((text) => text.includes(part)),
    );
  load(binPath('orchestrator-mcp'));
  expect(heavyParts()).toEqual([]);
  const chunks = binPath('orchestrator-mcp').replace(/\.mjs$/, '');
  for (const name of fs.readdirSync(chunks)) load(path.join(chunks, name));
  expect(heavyParts()).toHaveLength(3);
});
