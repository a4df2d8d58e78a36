import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { connect } from '@quarterdeck/contract-suite';
import { sqlitePackageFor } from '@quarterdeck/database';
import {
  cleanEnvironment,
  isAlive,
  scriptedAgentCommand,
  startSupervisord,
  temporaryFolder,
} from '@quarterdeck/testing';
import { afterAll, beforeAll, test, vi } from 'vitest';
import { execute, npm, packToday, shellEnvironment, SLOW } from './npm.js';
import { today } from './recorded.js';

const CONCURRENT = { timeout: SLOW, concurrent: true };
vi.setConfig({ maxConcurrency: 2 });
const NOT_IN_A_CLONE = /^(node_modules|dist|reports|\.nx|\.tools|\.git|\.env)$/;
const NODE_24_FIRST = `${process.env.NODE_24_BIN}:${process.env.PATH}`;
/** The two Nodes load different packages, unless the tests themselves run on a new one. */
const IS_OLD_NODE = sqlitePackageFor() === 'better-sqlite3';
const { root } = today;

const run = async (command, args, options) => (await execute(command, args, options)).stdout;

let daemon;
const sources = {};
beforeAll(async () => {
  daemon = await startSupervisord({ programs: '[program:web]\ncommand=sleep 3600' });
  const repository = temporaryFolder();
  fs.cpSync(root, repository, {
    recursive: true,
    filter: (file) => !NOT_IN_A_CLONE.test(path.relative(root, file)),
  });
  const identity = [
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    '-c',
    'commit.gpgsign=false',
  ];
  for (const args of [
    ['init', '-q'],
    // npm clones twice for each install, and git would compress every file anew each time.
    ['config', 'core.compression', '0'],
    ['config', 'pack.window', '0'],
    ['add', '-A'],
    [...identity, 'commit', '-qm', 'All'],
  ])
    await run('git', args, { cwd: repository });
  sources.git = `git+file://${repository}`;
  sources.tarball = await packToday();
}, SLOW);
afterAll(() => daemon.stop());

async function install(source, place, { flags = [], PATH = process.env.PATH } = {}) {
  const folder = temporaryFolder();
  const isGlobal = place === 'global';
  if (!isGlobal)
    fs.writeFileSync(
      `${folder}/package.json`,
      '{"type": "module", "allowScripts": {"better-sqlite3": true}}',
    );
  const where = isGlobal ? ['--global', '--prefix', folder] : [];
  const { stderr: log } = await npm(['install', sources[source], ...where, ...flags], { cwd: folder, PATH });
  const bins = path.join(folder, isGlobal ? 'bin' : 'node_modules/.bin');
  const env = cleanEnvironment({
    ...daemon.env,
    PATH: `${bins}:${PATH}`,
    AGENT_COMMAND: scriptedAgentCommand().join(' '),
    TMPDIR: temporaryFolder(),
  });
  const options = { cwd: temporaryFolder(), env };
  return {
    folder,
    log,
    options,
    installed: path.join(folder, isGlobal ? 'lib' : '', 'node_modules/quarterdeck'),
    call: (bin, ...args) => run(bin, args, options),
  };
}

const complaintOf = (call: Promise<string>) => call.catch(({ stdout, stderr }) => stdout + stderr);

/** Pastes the command that a complaint names into a shell, in some other folder. */
async function repair(complaint: string, PATH: string | undefined) {
  const [, command] = /Run `([^`]+)`/.exec(complaint) ?? [];
  if (!command) throw new Error(`This names no command: ${complaint}`);
  await execute('sh', ['-c', command], { cwd: temporaryFolder(), env: shellEnvironment(PATH) });
}

async function checkView(installed, { expect, onTestFinished }) {
  const { client, close } = await connect(`${installed}/dist/todo-mcp.mjs`);
  onTestFinished(close);
  const { contents } = await client.readResource({ uri: 'ui://todo-mcp/todos.html' });
  expect(contents[0].text).toMatch(/^<!doctype html>/);
}

async function checkUp(options, { expect, onTestFinished }) {
  const up = spawn('quarterdeck', ['up', '--demo', '--port', '0', '--json'], {
    ...options,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(up, 'exit');
  onTestFinished(async () => void (up.kill(), await exited));
  const { servers, assistant } = JSON.parse((await once(createInterface(up.stdout), 'line'))[0]);
  expect([...servers, assistant].map(({ error }) => error)).toEqual(Array(5).fill(undefined));
  expect(servers[1].message).toContain('4 processes');
  const [, script] = /src="([^"]+)"/.exec(await (await fetch(assistant.url)).text());
  expect((await fetch(assistant.url + script)).status).toBe(200);
  up.kill();
  await exited;
}

async function checkLibrary(folder, options, { expect }) {
  const program = `import { OrchestratorServer } from 'quarterdeck/orchestrator';
    const facade = new OrchestratorServer();
    const port: number = await facade.start();
    // @ts-expect-error Without its types this would pass.
    void facade.nothing;
    console.log(port > 0, facade.url);
    await facade.stop();`;
  fs.writeFileSync(`${folder}/main.ts`, program);
  await run(
    `${root}/node_modules/.bin/tsc`,
    ['main.ts', '--strict', '--module', 'nodenext', '--target', 'es2022', '--skipDefaultLibCheck'],
    { cwd: folder },
  );
  expect(await run(process.execPath, [`${folder}/main.js`], options)).toMatch(/^true http:.*\/mcp/);
}

async function checkBins({ installed, call }, { expect, onTestFinished }) {
  onTestFinished(() => call('orchestrator-mcp', 'local', 'stop', '--force'));
  expect(await call('supervisord-mcp', 'list-processes')).toMatch(/web +RUNNING/);
  expect(await call('todo-mcp', 'add', 'Installed')).toContain('Added todo 1');
  expect(await call('orchestrator-mcp', 'start-agent-session', 'Echo this')).toContain('Echo this');
  expect(await call('coder-fleet-mcp', '--help')).toContain('list-agents');
  expect(await call('quarterdeck-assistant', '--help')).toContain('--port');
  expect(JSON.parse(await call('quarterdeck', 'config', 'cursor')).mcpServers.todo.args[0]).toBe(
    `${installed}/dist/todo-mcp.mjs`,
  );
  expect(fs.readFileSync(`${installed}/dist/todo-mcp/LICENSES.md`, 'utf8')).toMatch(
    /## zod[^#]*Permission is hereby granted/,
  );
  expect(fs.readFileSync(`${installed}/dist/assistant-web/LICENSES.md`, 'utf8')).toContain('react-dom');
}

test('from git, in a global install, every bin does its job', CONCURRENT, async (context) => {
  const installation = await install('git', 'global');
  await checkBins(installation, context);
  await checkUp(installation.options, context);
  await checkView(installation.installed, context);
});

test.for(['git', 'tarball'])(
  'from %s, in a project, every bin and the library do their jobs',
  CONCURRENT,
  async (source, context) => {
    const installation = await install(source, 'project');
    await checkBins(installation, context);
    await checkLibrary(installation.folder, installation.options, context);
    await checkView(installation.installed, context);
  },
);

test.runIf(IS_OLD_NODE)(
  'with install scripts off, what needs no SQLite works, and the rest names a command that repairs it',
  CONCURRENT,
  async ({ expect }) => {
    const { call } = await install('tarball', 'project', { flags: ['--ignore-scripts'] });
    expect(await call('supervisord-mcp', 'list-processes')).toContain('web');
    expect(await complaintOf(call('orchestrator-mcp', 'list-agent-sessions'))).toContain(
      'npm rebuild better-sqlite3',
    );
    await repair(await complaintOf(call('todo-mcp', 'list')), process.env.PATH);
    expect(await call('todo-mcp', 'list')).toContain('0 active todos');
  },
);

test(
  'from the tarball, in a global install, every bin does its job; on Node 24 too after one command',
  CONCURRENT,
  async (context) => {
    const { expect } = context;
    const installation = await install('tarball', 'global');
    await checkBins(installation, context);
    if (!IS_OLD_NODE) return;

    const { folder, options, call } = installation;
    const on24 = (bin, ...args) =>
      run(bin, args, { ...options, env: { ...options.env, PATH: `${folder}/bin:${NODE_24_FIRST}` } });
    await call('quarterdeck', 'config', 'cursor', 'todo', '--write');

    expect(await on24('supervisord-mcp', 'list-processes')).toContain('web');
    await repair(await complaintOf(on24('todo-mcp', 'list')), NODE_24_FIRST);
    expect(await on24('todo-mcp', 'add', 'Second')).toContain('Added todo 2');

    // The client's file names the old Node, which goes on working until the file is written again.
    const entry = () =>
      JSON.parse(fs.readFileSync(`${options.env.HOME}/.cursor/mcp.json`, 'utf8')).mcpServers.todo;
    const listByEntry = () => run(entry().command, [...entry().args, 'list'], options);
    expect([entry().command, await listByEntry()]).toEqual([
      process.execPath,
      expect.stringContaining('Second'),
    ]);
    await on24('quarterdeck', 'config', 'cursor', 'todo', '--write');
    expect(await run(entry().command, ['--version'], options)).toMatch(/^v24\./);
    expect(await listByEntry()).toContain('Second');

    const { pid } = JSON.parse(await on24('orchestrator-mcp', 'local', 'status', '--json'));
    expect(await on24('orchestrator-mcp', 'start-agent-session', 'Echo that')).toContain('Echo that');
    expect(isAlive(pid)).toBe(true);
  },
);

test(
  'on Node 24, a global install compiles nothing, holds only the SQLite that it loads, and works',
  CONCURRENT,
  async (context) => {
    const { expect, onTestFinished } = context;
    const { installed, options, call, log } = await install('tarball', 'global', {
      flags: ['--foreground-scripts'],
      PATH: NODE_24_FIRST,
    });
    onTestFinished(() => call('orchestrator-mcp', 'local', 'stop', '--force'));
    expect(await call('node', '--version')).toMatch(/^v24\./);
    expect(log).not.toMatch(/gyp info|prebuild-install (warn|info)/);
    expect(fs.readdirSync(`${installed}/node_modules`).filter((name) => name.includes('sqlite'))).toEqual([
      'better-sqlite3-13',
    ]);
    expect(await call('todo-mcp', 'add', 'First')).toContain('Added todo 1');
    expect(await call('orchestrator-mcp', 'start-agent-session', 'Echo this')).toContain('Echo this');
    await checkUp(options, context);
    if (!IS_OLD_NODE) return;

    // A client's file still names the old Node, and the shell in which the user repairs it has the new one.
    const onOldNode = (bin, ...args) =>
      run(process.execPath, [`${installed}/dist/${bin}.mjs`, ...args], options);
    await repair(await complaintOf(onOldNode('todo-mcp', 'list')), NODE_24_FIRST);
    expect(await onOldNode('todo-mcp', 'add', 'Second')).toContain('Added todo 2');
    expect(await call('todo-mcp', 'list')).toContain('Second');
    expect(await onOldNode('orchestrator-mcp', 'start-agent-session', 'Echo that')).toContain('Echo that');
  },
);

test('on Node 24, SQLite needs no install script', CONCURRENT, async ({ expect }) => {
  const { call } = await install('tarball', 'global', { flags: ['--ignore-scripts'], PATH: NODE_24_FIRST });
  expect(await call('todo-mcp', 'add', 'Installed')).toContain('Added todo 1');
});
