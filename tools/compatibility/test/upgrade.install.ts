// One user's upgrade, in order: each test goes on from the state that the one before has left.
import fs from 'node:fs';
import path from 'node:path';
import { connect, type Connection } from '@quarterdeck/contract-suite';
import {
  isAlive,
  scriptedAgentCommand,
  startBin,
  startSupervisord,
  temporaryFolder,
} from '@quarterdeck/testing';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { Build } from '../src/build.js';
import { dumpSqlite, withSqlite } from '../src/data/databases.js';
import { HOME, Installation } from '../src/data/installation.js';
import { type Assistant, type Call, Programs } from '../src/data/programs.js';
import { chat } from '../src/data/use-threads.js';
import { filesIn } from '../src/releases.js';
import { execute, npm, packRelease, packToday, SLOW } from './npm.js';
import { today } from './recorded.js';

vi.setConfig({ testTimeout: SLOW, hookTimeout: SLOW });

const steps: (() => unknown)[] = [];
const cleanup = (step) => void steps.unshift(step);
afterAll(async () => {
  for (const step of steps) await step();
});

let user: Installation;
let prefix: string;
let env: Record<string, string>;
/** The global install, which is b2c9535 at first and then today's. */
let installed: Build;
/** A second copy of b2c9535, which stays. */
let release: Build;
/** The programs of b2c9535 that run on through the upgrade. */
let old: { orchestrator: Connection; unusedTodo: Connection; todo: Call; assistant: Assistant; pid: number };
let sessions: Record<'finished' | 'failed' | 'active' | 'queued', string>;
let before: { todos: object; thread: object };

async function installGlobally(pack: (folder: string) => Promise<string>) {
  // Both versions say 0.1.0, so npm even meets them under one file name.
  await npm(['install', '--global', '--prefix', prefix, await pack(prefix)]);
  installed = new Build(path.join(prefix, 'lib/node_modules/quarterdeck'));
}

async function start(script: string, args: string[] = [], more = {}): Promise<Connection> {
  const connection = await connect(script, { args, env: { ...env, ...more } });
  cleanup(connection.close);
  return connection;
}

async function printed(bin: string, ...args: string[]): Promise<string> {
  const { status, stdout, stderr } = await installed.run(bin, args, env);
  if (status !== 0) throw new Error(`${bin} ${args.join(' ')} failed: ${stdout}${stderr}`);
  return stdout;
}

/** Starts a server as the client would, from the file that b2c9535 wrote. */
function startFromConfig(name: string, file = '.cursor/mcp.json'): Promise<Connection> {
  const { command, args } = JSON.parse(fs.readFileSync(path.join(user.root, file), 'utf8')).mcpServers[name];
  expect(command).toBe(process.execPath);
  return start(args[0], args.slice(1));
}

const inHome = (name: string) => path.join(user.home, name);
const coordinatorPid = () => JSON.parse(fs.readFileSync(inHome('coordinator.json'), 'utf8')).pid;
const contentOf = (name: string) => withSqlite(inHome(`${name}.db`), dumpSqlite);

async function setUpUser() {
  const daemon = await startSupervisord({ programs: '[program:web]\ncommand=sleep 3600' });
  cleanup(() => daemon.stop());
  const coder = startBin(path.join(release.root, 'dist/coder-simulator.mjs'));
  cleanup(() => coder.stop());
  await vi.waitUntil(() => coder.output.stdout.includes('\n'), 60_000);
  const { url, token } = JSON.parse(coder.output.stdout);
  const settings = {
    ...daemon.env,
    CODER_URL: url,
    CODER_SESSION_TOKEN: token,
    AGENT_COMMAND: scriptedAgentCommand().join(' '),
    RUNNER_MAX_RUNS: '1',
    AGENT_ORCHESTRATOR_IDLE_SECONDS: '3600',
  };
  const blueprint = (name, fields = {}) => ({
    [`${HOME}/agents/${name}/agent.json`]: JSON.stringify({ name, description: 'Scripted.', ...fields }),
  });
  user = new Installation();
  user.write({
    '.gitconfig': '[user]\nname = ops\nemail = ops@example.com\n',
    [`${HOME}/.env`]: Object.entries(settings)
      .map(([name, value]) => `${name}="${value}"\n`)
      .join(''),
    ...blueprint('worker'),
    ...blueprint('counter', { output_schema: { type: 'object', required: ['boats'] } }),
  });
  env = user.env(release);
}

async function useRelease() {
  for (const client of ['cursor', 'claude-code']) await printed('quarterdeck', 'config', client, '--write');
  expect(await printed('supervisord-mcp', 'list-processes')).toContain('web');
  expect(JSON.parse(await printed('coder-fleet-mcp', 'list-agents', '--json')).data.agents).not.toEqual([]);

  const programs = new Programs(installed, user, cleanup);
  const { call: todo, url } = await programs.todo();
  await todo('create_todo', { title: 'Paint the hull', tags: ['boat'], due_date: '2099-05-01' });
  const assistant = await programs.assistant(url);
  const message = JSON.stringify([['create_todo', { title: 'Müller anrufen' }]]);
  await chat(assistant.api, { thread_id: 'kept', message });
  before = { todos: await todo('list_todos'), thread: await assistant.api.json('GET /threads/kept') };

  cleanup(() => installed.run('orchestrator-mcp', ['local', 'stop', '--force'], env));
  const orchestrator = await startFromConfig('orchestrator');
  const begin = async (args) => {
    const given = { agent_name: 'worker', project_dir: user.project, ...args };
    return (await orchestrator.call('start_agent_session', given)).data.session_id;
  };
  sessions = {
    finished: await begin({ prompt: 'write notes.txt Moored', worktree: true }),
    failed: await begin({ prompt: 'fail' }),
    active: await begin({
      prompt: `write ${user.root}/begun Yes\nwait ${user.root}/go\nsay Sailed.`,
      mode: 'async_poll',
    }),
    // The old process has not yet loaded the code that checks an answer against a schema.
    queued: await begin({ agent_name: 'counter', prompt: 'say {"boats": 3}', mode: 'async_poll' }),
  };
  await vi.waitUntil(() => fs.existsSync(`${user.root}/begun`), 60_000);
  old = { orchestrator, unusedTodo: await startFromConfig('todo'), todo, assistant, pid: coordinatorPid() };
}

beforeAll(async () => {
  const tarball = await packRelease('b2c9535');
  prefix = temporaryFolder();
  await installGlobally(async (folder) => {
    const copy = path.join(folder, 'quarterdeck-0.1.0.tgz');
    fs.copyFileSync(tarball, copy);
    return copy;
  });
  const copy = temporaryFolder();
  await execute('tar', ['-xzf', tarball, '--strip-components=1', '-C', copy]);
  fs.symlinkSync(path.join(today.root, 'node_modules'), path.join(copy, 'node_modules'));
  release = new Build(copy);

  await setUpUser();
  await useRelease();
  await installGlobally(packToday);
});

test('a clone whose history lacks a release is told how to get it', async () => {
  await expect(packRelease('0000000')).rejects.toThrow('git fetch --unshallow');
});

describe("today's package, installed over a b2c9535 that is at work", () => {
  let orchestrator: Connection;

  test('serves from the old client configs, with every todo and thread', async () => {
    const supervisord = await startFromConfig('supervisord');
    expect((await supervisord.call('list_processes')).data.processes).toMatchObject([{ name: 'web' }]);
    const fleet = await startFromConfig('coder-fleet');
    expect((await fleet.call('list_agents')).data.agents).not.toEqual([]);
    const todo = await startFromConfig('todo', '.claude.json');
    expect(todo.tools.map(({ name }) => name)).toContain('undo_todo_change');
    expect((await todo.call('list_todos')).data).toMatchObject({ ...before.todos, total_count: 2 });

    const programs = new Programs(installed, user, cleanup);
    const { api, stop } = await programs.assistant((await programs.todo()).url);
    expect(await api.json('GET /threads/kept')).toMatchObject(before.thread);
    await stop();
  });

  test('leaves the old coordinator its work, and says that it is old', async () => {
    orchestrator = await startFromConfig('orchestrator');
    const reply = await orchestrator.call('get_agent_session_status', { session_id: sessions.queued });
    expect(reply).toMatchObject({
      status: 'warning',
      message: expect.stringContaining('before the last upgrade'),
    });
    const runs = await withSqlite(inHome('orchestrator.db'), (db) =>
      db.prepare('select status from runs order by seq').pluck().all(),
    );
    expect([runs, coordinatorPid()]).toEqual([['completed', 'failed', 'running', 'pending'], old.pid]);
  });

  test('loses neither the run in progress nor the queued one', async () => {
    fs.writeFileSync(`${user.root}/go`, '');
    // Through the old server, which replaces no coordinator.
    const resultOf = async (session_id) =>
      await old.orchestrator.call('get_agent_session_result', { session_id, timeout_seconds: 50 });
    await expect
      .poll(() => resultOf(sessions.active), { timeout: 120_000 })
      .toMatchObject({ data: { result_text: 'Sailed.' } });
    await expect
      .poll(() => resultOf(sessions.queued), { timeout: 120_000 })
      .toMatchObject({ data: { result_data: { boats: 3 } } });
    expect(coordinatorPid()).toBe(old.pid);
  });

  test('replaces it at the first call that finds it unused, with every session', async () => {
    await expect
      .poll(async () => JSON.parse(await printed('orchestrator-mcp', 'local', 'status', '--json')).has_work)
      .toBe(false);
    const { status, data } = await orchestrator.call('list_agent_sessions');
    expect(status).toBe('ok');
    expect(Object.fromEntries(data.sessions.map((each) => [each.session_id, each.status]))).toEqual({
      [sessions.finished]: 'finished',
      [sessions.failed]: 'failed',
      [sessions.active]: 'finished',
      [sessions.queued]: 'finished',
    });
    await expect.poll(() => isAlive(old.pid)).toBe(false);
  });

  test("lists the old sessions that need a person, and reviews and merges the worktree's", async () => {
    const inbox = async () => {
      const { contents } = await orchestrator.client.readResource({ uri: 'quarterdeck://attention' });
      return Object.fromEntries(
        JSON.parse(contents[0].text).items.map(({ kind, subject }) => [kind, subject]),
      );
    };
    expect(await inbox()).toEqual({ session_ready: sessions.finished, session_failed: sessions.failed });

    const changes = await orchestrator.call('get_agent_session_changes', { session_id: sessions.finished });
    expect(changes.data).toMatchObject({
      files: [{ path: 'notes.txt' }],
      diff: expect.stringContaining('+Moored'),
    });
    const merge = await orchestrator.call('merge_agent_sessions', { session_ids: [sessions.finished] });
    expect(merge.data.results).toMatchObject([{ outcome: 'merged' }]);
    expect(user.git('show', 'main:notes.txt')).toBe('Moored');

    await orchestrator.call('stop_agent_session', { session_id: sessions.failed });
    expect(await inbox()).toEqual({});
  });

  test("has an old server that still runs start today's coordinator, and work with it", async () => {
    await expect
      .poll(async () => (await installed.run('orchestrator-mcp', ['local', 'stop'], env)).status)
      .toBe(0);
    const resumed = await old.orchestrator.call('resume_agent_session', {
      session_id: sessions.active,
      prompt: 'say Back.',
    });
    expect(resumed.data.result_text).toBe('Back.');
    const pid = coordinatorPid();
    expect([(await orchestrator.call('list_agent_sessions')).status, coordinatorPid()]).toEqual(['ok', pid]);
  });

  test('needs no call at the next upgrade: the coordinator leaves once it is unused', async () => {
    const pid = coordinatorPid();
    fs.appendFileSync(installed.script('orchestrator-mcp'), '// Another build.\n');
    await expect.poll(() => isAlive(pid), { timeout: 60_000 }).toBe(false);
  });

  test('refuses a sandbox that an old coordinator at a configured address would ignore', async () => {
    const other = new Installation();
    const blueprint = { name: 'boxed', description: 'Scripted.', sandbox: true };
    other.write({ [`${HOME}/agents/boxed/agent.json`]: JSON.stringify(blueprint) });
    const { api } = await new Programs(release, other, cleanup).coordinator();
    const facade = await start(installed.script('orchestrator-mcp'), [], {
      ...other.env(installed),
      AGENT_ORCHESTRATOR_API_URL: api.origin,
      AGENT_ORCHESTRATOR_TOKEN: api.token,
    });
    const args = { agent_name: 'boxed', prompt: 'say Out.', mode: 'async_poll' };
    expect(await facade.call('start_agent_session', args)).toMatchObject({
      success: false,
      message: expect.stringContaining('sandbox'),
    });
    expect(await api.json('GET /runs')).toMatchObject({ runs: [] });
  });
});

/** What each program of a build says when it is asked to change its database. */
const ATTEMPTS: Record<string, (build: Build) => Promise<unknown>> = {
  todo: async (build) => (await build.run('todo-mcp', ['add', 'Too late'], env)).stderr,
  orchestrator: async (build) =>
    (await build.run('orchestrator-mcp', ['start-agent-session', 'Too late'], env)).stderr,
  async assistant(build) {
    const programs = new Programs(build, user, cleanup);
    const { api, stop } = await programs.assistant((await programs.todo()).url);
    return (await api.request('DELETE /threads/kept')).text().finally(stop);
  },
};

async function expectRefusal(name: string, attempt: () => Promise<unknown>) {
  const content = await contentOf(name);
  expect(await attempt()).toContain(`${inHome(`${name}.db`)} was set up by a newer Quarterdeck`);
  expect(await contentOf(name)).toBe(content);
}

describe("b2c9535 on today's data", () => {
  test.each(Object.keys(ATTEMPTS))('refuses the %s database by name, and changes nothing', (name) =>
    expectRefusal(name, () => ATTEMPTS[name](release)),
  );

  test('does so too in a server that started before the upgrade and opens its database only now', () =>
    expectRefusal(
      'todo',
      async () => (await old.unusedTodo.call('create_todo', { title: 'Too late' })).message,
    ));

  test('fails to add or complete a todo, and changes nothing, in a server that had it open', async () => {
    const content = await contentOf('todo');
    await expect(old.todo('create_todo', { title: 'Too late' })).rejects.toThrow('create_todo failed');
    await expect(old.todo('update_todo', { id: 1, status: 'completed' })).rejects.toThrow(
      'update_todo failed',
    );
    expect(await contentOf('todo')).toBe(content);
  });

  test("adds to a thread that today's assistant can read, in an assistant that had it open", async () => {
    await chat(old.assistant.api, { thread_id: 'kept', message: 'Still here' });
    await old.assistant.stop();
    const programs = new Programs(installed, user, cleanup);
    const { api, stop } = await programs.assistant((await programs.todo()).url);
    expect(JSON.stringify(await api.json('GET /threads/kept').finally(stop))).toContain(
      'You said: Still here',
    );
  });
});

describe("today's package on the data of a later version", () => {
  const attempts = {
    ...ATTEMPTS,
    auth: async (build) => (await build.run('quarterdeck', ['token', 'revoke', 'ci'], env)).stderr,
  };
  beforeAll(() => printed('quarterdeck', 'token', 'create', 'ci', '--scope', 'read'));

  test.each(Object.keys(attempts))('refuses the %s database by name, and changes nothing', async (name) => {
    await withSqlite(inHome(`${name}.db`), (db) =>
      db.exec(
        "insert into schema_migrations select max(version) + 1, 'a later step', '' from schema_migrations",
      ),
    );
    await expectRefusal(name, () => attempts[name](installed));
  });

  test('refuses a home folder of a later format by name, and changes no file', async () => {
    const home = temporaryFolder();
    const files = { 'format-version': '2\n', 'trusted.json': '{"repositories": [], "until": "2099"}' };
    for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(home, name), text);
    for (const [bin, ...args] of [
      ['todo-mcp', 'add', 'Too late'],
      ['orchestrator-mcp', 'trust', user.project],
      ['orchestrator-mcp', 'start-agent-session', 'Too late'],
    ]) {
      const { status, stderr } = await installed.run(bin, args, { QUARTERDECK_HOME: home });
      expect([status, stderr]).toEqual([
        1,
        expect.stringContaining(`${home} was set up by a newer Quarterdeck`),
      ]);
    }
    const now = filesIn(home).map((name) => [name, fs.readFileSync(path.join(home, name), 'utf8')]);
    expect(Object.fromEntries(now)).toEqual(files);
  });
});
