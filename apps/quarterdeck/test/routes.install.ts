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
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';

/** better-sqlite3 compiles for minutes where it cannot download a binary. */
const SLOW = { timeout: 1_500_000 };
const NOT_IN_A_CLONE = /^(node_modules|dist|reports|\.nx|\.tools|\.git|\.env)$/;
const { root } = packageInfo();

const run = async (command, args, options) =>
  (await promisify(execFile)(command, args, { maxBuffer: 2 ** 26, ...options })).stdout;

/** npm as a user calls it: with their registry, and without what `npm run` adds about this checkout. */
function npm(cwd, ...args) {
  const isThisRuns =
    /^(npm_(package|lifecycle|config_(local_prefix|prefix|global_prefix|save_exact))|NODE_ENV)/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isThisRuns.test(name)));
  return run('npm', args, { cwd, env: { ...env, JOBS: 'max' } });
}

let daemon;
const sources = {};
beforeAll(async () => {
  daemon = await startSupervisord({ programs: '[program:web]\ncommand=sleep 3600' });
  const folder = temporaryFolder();
  const [{ filename }] = JSON.parse(await npm(root, 'pack', '--json', '--pack-destination', folder));
  sources.tarball = path.join(folder, filename);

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
}, SLOW.timeout);
afterAll(() => daemon.stop());

async function install(source, place, ...flags) {
  const folder = temporaryFolder();
  const isGlobal = place === 'global';
  if (!isGlobal)
    fs.writeFileSync(
      `${folder}/package.json`,
      '{"type": "module", "allowScripts": {"better-sqlite3": true}}',
    );
  await npm(
    folder,
    'install',
    sources[source],
    ...(isGlobal ? ['--global', '--prefix', folder] : []),
    ...flags,
  );
  const bins = path.join(folder, isGlobal ? 'bin' : 'node_modules/.bin');
  const env = cleanEnvironment({
    ...daemon.env,
    PATH: `${bins}:${process.env.PATH}`,
    AGENT_COMMAND: scriptedAgentCommand().join(' '),
    TMPDIR: temporaryFolder(),
  });
  const options = { cwd: temporaryFolder(), env };
  return {
    folder,
    options,
    installed: path.join(folder, isGlobal ? 'lib' : '', 'node_modules/quarterdeck'),
    call: (bin, ...args) => run(bin, args, options),
  };
}

async function checkUp(options) {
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

async function checkLibrary(folder, options) {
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

test.each([
  ['tarball', 'project'],
  ['tarball', 'global'],
  ['git', 'project'],
  ['git', 'global'],
])('from the %s, in a %s install, every bin does its job', SLOW, async (source, place) => {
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
  await checkUp(options);
  if (place === 'project') await checkLibrary(folder, options);
});

test.runIf(sqlitePackageFor() === 'better-sqlite3')(
  'with install scripts off, what needs no SQLite works, and the rest names a command that repairs it',
  SLOW,
  async () => {
    const { call } = await install('tarball', 'project', '--ignore-scripts');
    expect(await call('supervisord-mcp', 'list-processes')).toContain('web');
    const complaintOf = (...args) => call(...args).catch(({ stdout, stderr }) => stdout + stderr);
    expect(await complaintOf('orchestrator-mcp', 'list-agent-sessions')).toContain(
      'npm rebuild better-sqlite3',
    );
    const [, command, folder] = /Run `npm ([^`]+)` in (\S+)/.exec(await complaintOf('todo-mcp', 'list'));
    await npm(folder, ...command.split(' '));
    expect(await call('todo-mcp', 'list')).toContain('0 active todos');
  },
);

test('on Node 24, SQLite needs no install script, and shares its files with this Node', SLOW, async () => {
  vi.stubEnv('PATH', `${process.env.NODE_24_BIN}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { options, call } = await install('tarball', 'global', '--ignore-scripts');
  onTestFinished(() => call('orchestrator-mcp', 'local', 'stop', '--force'));
  expect(await call('node', '--version')).toMatch(/^v24\./);

  const onThisNode = (...args) => run(process.execPath, [`${root}/dist/todo-mcp.mjs`, ...args], options);
  await onThisNode('add', 'First');
  expect(await call('todo-mcp', 'add', 'Second')).toContain('Added todo 2');
  expect(await onThisNode('list')).toContain('Second');
  expect(await call('orchestrator-mcp', 'start-agent-session', 'Echo this')).toContain('Echo this');
  await checkUp(options);
});
