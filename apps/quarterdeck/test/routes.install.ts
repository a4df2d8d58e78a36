import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { packageInfo } from '@quarterdeck/base';
import { sqlitePackageFor } from '@quarterdeck/database';
import {
  cleanEnvironment,
  scriptedAgentCommand,
  startSupervisord,
  temporaryFolder,
} from '@quarterdeck/testing';
import { afterAll, beforeAll, test, vi } from 'vitest';

const SLOW = { timeout: 1_500_000, concurrent: true };
vi.setConfig({ maxConcurrency: 2 });
const NOT_IN_A_CLONE = /^(node_modules|dist|reports|\.nx|\.tools|\.git|\.env)$/;
const { root } = packageInfo();

const execute = (command, args, options) =>
  promisify(execFile)(command, args, { maxBuffer: 2 ** 26, ...options });
const run = async (command, args, options) => (await execute(command, args, options)).stdout;

/**
 * npm as a user calls it: with their registry, and without what `npm run` adds about this checkout.
 * SQLite's install script takes the addon that set-up kept, as it would take a download. Nothing may compile.
 */
function npm({ cwd, PATH = process.env.PATH }, ...args) {
  const isThisRuns =
    /^(npm_(package|lifecycle|config_(local_prefix|prefix|global_prefix|save_exact))|NODE_ENV)/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isThisRuns.test(name)));
  return execute('npm', args, {
    cwd,
    env: { ...env, PATH, CC: 'false', CXX: 'false', npm_config_prefer_offline: 'true' },
  });
}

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
    ['add', '-A'],
    [...identity, 'commit', '-qm', 'All'],
  ])
    await run('git', args, { cwd: repository });
  sources.git = `git+file://${repository}`;

  // Packing builds. In the checkout, that would replace the bins under the other suites.
  fs.symlinkSync(`${root}/node_modules`, `${repository}/node_modules`);
  const [{ filename }] = JSON.parse((await npm({ cwd: repository }, 'pack', '--json')).stdout);
  sources.tarball = path.join(repository, filename);
}, SLOW.timeout);
afterAll(() => daemon.stop());

async function install(source, place, { flags = [], PATH = process.env.PATH } = {}) {
  const folder = temporaryFolder();
  const isGlobal = place === 'global';
  if (!isGlobal)
    fs.writeFileSync(
      `${folder}/package.json`,
      '{"type": "module", "allowScripts": {"better-sqlite3": true}}',
    );
  const { stderr: log } = await npm(
    { cwd: folder, PATH },
    'install',
    sources[source],
    ...(isGlobal ? ['--global', '--prefix', folder] : []),
    ...flags,
  );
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
    ['main.ts', '--strict', '--module', 'nodenext', '--target', 'es2022'],
    { cwd: folder },
  );
  expect(await run(process.execPath, [`${folder}/main.js`], options)).toMatch(/^true http:.*\/mcp/);
}

test.for([
  ['git', 'project'],
  ['git', 'global'],
  ['tarball', 'project'],
  ['tarball', 'global'],
])('from the %s, in a %s install, every bin does its job', SLOW, async ([source, place], context) => {
  const { expect, onTestFinished } = context;
  const { folder, installed, options, call } = await install(source, place);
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
  await checkUp(options, context);
  if (place === 'project') await checkLibrary(folder, options, context);
});

test.runIf(sqlitePackageFor() === 'better-sqlite3')(
  'with install scripts off, what needs no SQLite works, and the rest names a command that repairs it',
  SLOW,
  async ({ expect }) => {
    const { call } = await install('tarball', 'project', { flags: ['--ignore-scripts'] });
    expect(await call('supervisord-mcp', 'list-processes')).toContain('web');
    const complaintOf = (...args) => call(...args).catch(({ stdout, stderr }) => stdout + stderr);
    expect(await complaintOf('orchestrator-mcp', 'list-agent-sessions')).toContain(
      'npm rebuild better-sqlite3',
    );
    const [, command, folder] = /Run `npm ([^`]+)` in (\S+)/.exec(await complaintOf('todo-mcp', 'list'));
    await npm({ cwd: folder }, ...command.split(' '));
    expect(await call('todo-mcp', 'list')).toContain('0 active todos');
  },
);

const NODE_24_FIRST = `${process.env.NODE_24_BIN}:${process.env.PATH}`;

test(
  'on Node 24, a global install compiles nothing and holds only the SQLite that it loads',
  SLOW,
  async ({ expect }) => {
    const { installed, call, log } = await install('tarball', 'global', {
      flags: ['--foreground-scripts'],
      PATH: NODE_24_FIRST,
    });
    expect(log).not.toMatch(/gyp info|prebuild-install (warn|info)/);
    expect(fs.readdirSync(`${installed}/node_modules`).filter((name) => name.includes('sqlite'))).toEqual([
      'better-sqlite3-13',
    ]);
    expect(await call('todo-mcp', 'add', 'Installed')).toContain('Added todo 1');
  },
);

test(
  'on Node 24, SQLite needs no install script, and shares its files with this Node',
  SLOW,
  async (context) => {
    const { expect, onTestFinished } = context;
    const { options, call } = await install('tarball', 'global', {
      flags: ['--ignore-scripts'],
      PATH: NODE_24_FIRST,
    });
    onTestFinished(() => call('orchestrator-mcp', 'local', 'stop', '--force'));
    expect(await call('node', '--version')).toMatch(/^v24\./);

    const onThisNode = (...args) => run(process.execPath, [`${root}/dist/todo-mcp.mjs`, ...args], options);
    await onThisNode('add', 'First');
    expect(await call('todo-mcp', 'add', 'Second')).toContain('Added todo 2');
    expect(await onThisNode('list')).toContain('Second');
    expect(await call('orchestrator-mcp', 'start-agent-session', 'Echo this')).toContain('Echo this');
    await checkUp(options, context);
  },
);
