import fs from 'node:fs';
import path from 'node:path';
import { findProgram } from '@quarterdeck/base';
import { freePort, isAlive, serveHandlers, temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { installation, installationOf } from '../../test/installation.js';

test('reports a call on each server, and leaves no process behind', async () => {
  const long = 'word '.repeat(30).trim();
  const deck = installation({
    'coder-fleet-mcp': { error: 'not_configured' },
    'orchestrator-mcp': { message: long },
  });
  const port = await freePort();
  const up = deck.start('up', '--port', `supervisord=${port}`, '--port', '0');
  const report = await up.report();
  expect(report).toMatch(
    new RegExp(`supervisord-mcp +http://127.0.0.1:${port}/mcp +http://backend.invalid +ok +look: All well.`),
  );
  expect(report).toMatch(/coder-fleet-mcp +http.* error +look: It is not_configured./);
  expect(report).toContain('coder-fleet-mcp\n  Repair it.');
  expect(report).toContain(`orchestrator-mcp\n  ${long}`);
  const tokenFile = path.join(deck.env.QUARTERDECK_HOME, 'token');
  expect(report).toContain(tokenFile);
  expect(report).not.toContain(fs.readFileSync(tokenFile, 'utf8').trim());
  expect(deck.starts().map(({ pid }) => isAlive(pid))).toEqual([true, true, true, true, true]);
  expect(report).toContain('Open http://127.0.0.1:1/#code=stand-in');
  await expect.poll(deck.told).toMatchObject([
    { name: 'coder-fleet-mcp', state: 'not_configured', problem: { hint: 'Repair it.' } },
    { name: 'supervisord-mcp', state: 'running', url: `http://127.0.0.1:${port}/mcp` },
    { name: 'orchestrator-mcp', state: 'running' },
  ]);
  expect(deck.starts('supervisord-mcp')[0].argv).not.toContain('--read-only');

  expect(await up.stop()).toBe(0);
  expect(deck.starts().filter(({ pid }) => isAlive(pid))).toEqual([]);
  expect(up.output.stderr).toBe('');
});

test('a server that lacks its port or its bundle does not stop the others, and starts once the port is free', async () => {
  const other = await serveHandlers();
  onTestFinished(other.close);
  const deck = installationOf({ 'coder-fleet-mcp': {}, 'supervisord-mcp': {}, 'quarterdeck-assistant': {} });
  const { port } = new URL(other.url);
  const up = deck.start('up', '--port', `coder-fleet-mcp=${port}`);
  const report = await up.report();
  expect(report).toMatch(new RegExp(`coder-fleet-mcp +not running .*port ${port} is in use.\n`));
  expect(report).toContain('--port coder-fleet-mcp=PORT');
  expect(report).toMatch(/orchestrator-mcp +not running .*is not built/);
  expect(report).toMatch(/supervisord-mcp .* ok /);
  await expect
    .poll(deck.told)
    .toMatchObject([
      { state: 'down', problem: { message: expect.stringContaining('is in use') } },
      { state: 'running' },
      { state: 'down', problem: { message: 'orchestrator-mcp is not built.' } },
    ]);

  await other.close();
  await expect.poll(() => deck.told()[0]).toMatchObject({ url: `http://127.0.0.1:${port}/mcp` });
  expect(up.output.stderr).toBe(`coder-fleet-mcp is running at http://127.0.0.1:${port}/mcp.\n`);
  expect(deck.starts('coder-fleet-mcp')).toHaveLength(2);
});

test('an assistant whose port was taken prints its link once it has started', async () => {
  const other = await serveHandlers();
  onTestFinished(other.close);
  const { port } = new URL(other.url);
  const deck = installationOf(
    { 'quarterdeck-assistant': { crashes: 'no port' }, 'todo-mcp': {} },
    { APP_PORT: port },
  );
  const up = deck.start('up');
  expect(await up.report()).toContain(`quarterdeck-assistant cannot start: port ${port} is in use.`);
  deck.rescript({});
  await other.close();
  await expect.poll(() => up.output.stdout).toMatch(/\nOpen http:\S+#code=stand-in\n$/);
  expect(up.output.stderr).not.toContain('#code');
});

test('tells a failed call from a failed start', async () => {
  const deck = installationOf({ 'coder-fleet-mcp': { refuses: true }, 'orchestrator-mcp': { broken: true } });
  const { servers } = JSON.parse(await deck.start('up', '--json').report());
  expect(servers[0]).toMatchObject({ url: expect.any(String), status: 'error', error: { code: 'upstream' } });
  expect(servers[2]).toMatchObject({ status: 'error', message: 'orchestrator-mcp did not describe itself.' });
  expect(servers[2].url).toBeUndefined();
});

test.each([
  ['found', undefined],
  ['found', 'forbidden'],
  ['default', undefined],
  ['default', 'authentication'],
])('serves a %s daemon read-only (%s)', async (origin, error) => {
  const deck = installationOf({ 'supervisord-mcp': { origin, error } });
  const report = await deck.start('up').report();
  expect(report).toMatch(/supervisord-mcp .*backend.invalid \(.*read-only\)/);
  expect(report).toContain('set SUPERVISORD_URL=http://backend.invalid');
  expect(deck.starts('supervisord-mcp').map(({ argv }) => argv.at(-1))).toEqual(['--read-only']);
});

test('does not replace a configured daemon that is down', async () => {
  const deck = installationOf({ 'supervisord-mcp': { error: 'unavailable' } });
  expect(await deck.start('up').report()).toMatch(/supervisord-mcp .*backend.invalid +error/);
});

test.each([
  ['found', 'unavailable'],
  ['default', 'upstream'],
])('runs the examples on a real daemon when the %s address gives %s', async (origin, error) => {
  const deck = installationOf(
    { 'supervisord-mcp': { origin, error } },
    { TMPDIR: fs.mkdtempSync(path.join(temporaryFolder(), 'a b')) },
  );
  const up = deck.start('up');
  expect(await up.report()).toMatch(/supervisord-mcp .*private supervisord +ok/);
  const [first, second] = deck.starts('supervisord-mcp');
  expect(isAlive(first.pid)).toBe(false);
  expect(second.argv).not.toContain('--read-only');
  const log = fs.readFileSync(
    path.join(path.dirname(second.env.SUPERVISORD_CONFIG), 'supervisord.log'),
    'utf8',
  );
  expect(log).toContain('exited: mailer (exit status 3');
  expect(log.match(/success: /g)).toHaveLength(3);
  const pids = [...log.matchAll(/with pid (\d+)/g)].map(([, pid]) => Number(pid));
  expect(pids.filter(isAlive)).toHaveLength(4);

  expect(await up.stop()).toBe(0);
  expect(pids.filter(isAlive)).toEqual([]);
  expect(fs.readdirSync(deck.env.TMPDIR)).toEqual([]);
});

test('--demo labels what is not real, names what is missing, and takes nothing of the user', async () => {
  const PATH = temporaryFolder();
  fs.symlinkSync(findProgram('git', process.env.PATH), path.join(PATH, 'git'));
  const mine = { CODER_URL: 'http://mine.invalid', ANTHROPIC_API_KEY: 'mine', GIT_AUTHOR_NAME: 'mine' };
  const deck = installation({ 'todo-mcp': { seedError: 'The disk is full.' } }, { PATH, ...mine });
  fs.writeFileSync(deck.env.QUARTERDECK_DOTENV, 'MCP_READ_ONLY=true');
  const up = deck.start('up', '--demo');
  const report = await up.report();
  expect(report).toMatch(/coder-fleet-mcp .*simulated Coder +ok/);
  expect(report).toMatch(/supervisord-mcp +not running .*supervisord is not installed/);
  expect(report).toMatch(
    /The agent is scripted.*missing. The disk is full.*The model is scripted.*Try this/s,
  );
  expect(report).not.toMatch(/simulated-token|read-only/);
  expect(deck.starts('coder-fleet-mcp')[0].env).toMatchObject({
    CODER_URL: 'http://simulator.invalid',
    CODER_SESSION_TOKEN: 'simulated-token',
  });
  const inherited = deck.starts().flatMap(({ env }) => Object.values(env));
  expect(
    inherited.filter((value) => /^mine|mine.invalid/.test(value) || value.includes(deck.env.HOME)),
  ).toEqual([]);
  expect(await up.stop()).toBe(0);
  expect([fs.readdirSync(deck.env.TMPDIR), fs.readdirSync(deck.env.HOME)]).toEqual([[], ['empty.env']]);
});

test('--demo takes from a named settings file only how to serve', async () => {
  const deck = installation();
  const dotenv = path.join(deck.root, 'other.env');
  fs.writeFileSync(dotenv, 'MCP_READ_ONLY=true\nMCP_AUTH_TOKEN=chosen-token\nDATABASE_URL=postgres://mine');
  const report = JSON.parse(await deck.start('up', '--demo', '--json', '--dotenv', dotenv).report());
  expect([report.token_file, report.servers[3]]).toMatchObject([
    undefined,
    { read_only: true, status: 'ok' },
  ]);
  const settings = fs.readFileSync(report.demo.settings_file, 'utf8');
  expect(JSON.stringify([settings, deck.starts()])).not.toMatch(/postgres:|other\.env/);
});

test('--demo without git says so, and leaves nothing', async () => {
  const deck = installation({}, { PATH: temporaryFolder() });
  expect(await deck.run('up', '--demo')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('needs git'),
  });
  expect(fs.readdirSync(deck.env.TMPDIR)).toEqual([]);
});

test('passes on --read-only and --dotenv, and works when logs are silenced', async () => {
  const deck = installation({}, { LOG_LEVEL: 'silent', MCP_AUTH_TOKEN: 'chosen-token' });
  const dotenv = path.join(deck.root, 'other.env');
  fs.writeFileSync(dotenv, '');
  const report = await deck.start('up', '--read-only', '--dotenv', dotenv).report();
  expect(report.match(/\(read-only\) +ok/g)).toHaveLength(5);
  expect(report).toContain('the token is in MCP_AUTH_TOKEN');
  for (const { argv, env } of deck.starts())
    expect([argv.at(-1), env.QUARTERDECK_DOTENV]).toEqual(['--read-only', dotenv]);
});

test('passes logs on, and restarts a server that ends on its port', async () => {
  const deck = installationOf({ 'coder-fleet-mcp': {}, 'quarterdeck-assistant': {} });
  const up = deck.start('up', '--json');
  const report = await up.report();
  const { name, url } = JSON.parse(report).servers[0];
  process.kill(deck.starts(name)[0].pid, 'SIGUSR2');
  await expect.poll(() => up.output.stderr).toContain(`${name} is running at ${url}.`);
  process.kill(deck.starts(name)[1].pid, 'SIGKILL');
  const killed = { state: 'down', problem: { message: `${name} was killed by SIGKILL.` } };
  await expect
    .poll(() => [2, 3].map((index) => deck.told(index)[0]))
    .toMatchObject([{ state: 'running', url }, killed]);

  expect(await up.stop()).toBe(0);
  expect(up.output.stderr.split('\n').slice(0, 4)).toEqual([
    '{"msg":"audit"}',
    `${name} ended with status 7. \`quarterdeck up\` restarts it after 0.5 s.`,
    `${name} is running at ${url}.`,
    `${name} was killed by SIGKILL. \`quarterdeck up\` restarts it after 1 s.`,
  ]);
  expect(up.output.stdout).toBe(report);
  expect(deck.starts().filter(({ pid }) => isAlive(pid))).toEqual([]);
});

test('gives up on a server that keeps ending, with its cause, and fails once none is left', async () => {
  const deck = installationOf({ 'coder-fleet-mcp': {} });
  const up = deck.start('up');
  await up.report();
  deck.rescript({ 'coder-fleet-mcp': { crashes: 'no such thing' } });
  process.kill(deck.starts()[0].pid, 'SIGKILL');
  expect(await up.status).toBe(1);
  expect(up.output.stderr.trim().split('\n').at(-1)).toMatch(
    /ended with status 1. TypeError: no such thing.* failed 5 times in a row, and stays down/,
  );
  expect(deck.starts()).toHaveLength(5);
});

test('shows what a server logged during its probe call', async () => {
  const up = installationOf({ 'coder-fleet-mcp': { error: 'internal' } }).start('up');
  await up.report();
  await expect.poll(() => up.output.stderr).toBe('{"msg":"the cause"}\n');
});

test.each([
  ['that it started', {}, true, /^$/],
  ['that has exited', { gone: true }, false, /^$/],
  ['that was there before', { before: true }, false, /\(pid 77\) stays: it was not started from here/],
  ['that has work', { busy: true }, true, /\(pid 77\) stays: it still has work.*stop --force/],
  ['that cannot be asked', undefined, false, /may still be running/],
])('deals with a local coordinator %s', async (_, local, isAsked, words) => {
  const deck = installationOf({ 'orchestrator-mcp': { origin: 'default', local } });
  const up = deck.start('up');
  expect(await up.report()).toContain('orchestrator-mcp doctor');
  expect(await up.stop()).toBe(0);
  expect(fs.existsSync(path.join(deck.root, 'asked-to-stop'))).toBe(isAsked);
  expect(up.output.stderr).toMatch(words);
});

test('stops in the middle of starting', async () => {
  const deck = installationOf({ 'coder-fleet-mcp': { hangs: true }, 'todo-mcp': {} });
  const up = deck.start('up');
  await expect.poll(() => deck.starts('coder-fleet-mcp')).toHaveLength(1);
  expect(await up.stop()).toBe(0);
  expect(deck.starts().filter(({ pid }) => isAlive(pid))).toEqual([]);
  expect(up.output).toEqual({ stdout: '', stderr: '' });
});

test.each([
  [['--port', '8000'], 2, 'SERVER=PORT'],
  [['--port', 'supervisord=70000'], 2, 'SERVER=PORT'],
  [['--port', 'nope=1'], 2, 'Choose from: coder-fleet-mcp'],
  [['--dotenv', '/no/such.env'], 1, 'does not exist'],
])('refuses %j', async (args, status, words) => {
  const deck = installation();
  expect(await deck.run('up', ...args)).toMatchObject({ status, stderr: expect.stringContaining(words) });
  expect(deck.starts()).toEqual([]);
});
