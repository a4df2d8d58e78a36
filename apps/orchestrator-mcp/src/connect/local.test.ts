import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { isAlive, scriptedAgentCommand, temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { newHome, resultOf, startHeld } from '../../test/home.js';
import { sendToRunning } from '../local/process.js';

test('with no settings at all, a procedural blueprint works and an agent is asked for', async () => {
  const { call } = newHome({ AGENT_COMMAND: '' }).open();
  const summary = await call('start_agent_session', { agent_name: 'project-summary', parameters: {} });
  expect(summary).toMatchObject({
    status: 'ok',
    data: { result_text: expect.stringContaining('orchestrator-mcp') },
  });
  const { error } = await call('start_agent_session', { prompt: 'Work' });
  expect(error).toMatchObject({ code: 'not_configured', hint: expect.stringContaining('AGENT_COMMAND') });
});

test('after a kill -9 a wait carries on with a new process, and the lost run can be resumed', async () => {
  const home = newHome();
  const facade = home.open();
  const { session_id } = await startHeld(facade);
  const waiting = facade.call('wait_for_agent_sessions', { session_ids: [session_id] });
  await expect
    .poll(async () => JSON.parse((await home.cli(['local', 'status', '--json'])).stdout).calls)
    .toBe(1);
  const { pid } = home.pidFile();
  process.kill(pid, 'SIGKILL');

  expect((await waiting).data).toMatchObject({
    ended: [{ session_id, status: 'failed', error: expect.stringMatching(/runner/i) }],
    working: [],
  });
  expect(home.pidFile().pid).not.toBe(pid);
  const resumed = await facade.call('resume_agent_session', { session_id, prompt: 'history' });
  expect(JSON.parse(resumed.data.result_text)).toEqual([expect.stringContaining('all done'), 'history']);
});

test('a read that the process dies under is repeated, and a change is reported', async () => {
  const home = newHome();
  const { source } = await home.open().runtime.services();
  const dyingOnce = (isRepeatable) => {
    let hasKilled = false;
    const { signal } = new AbortController();
    return source.use(
      async (connect) => {
        const coordinator = await connect(signal);
        if (!hasKilled) hasKilled = process.kill(home.pidFile().pid, 'SIGKILL');
        return { status: 'ok', message: await coordinator.health() };
      },
      { signal, isRepeatable },
    );
  };
  expect((await dyingOnce(true)).message).toBe('healthy');
  expect((await dyingOnce(false)).error.hint).toContain('the next call starts it again');
});

test('no call is lost in the race with an idle exit', { timeout: 120_000 }, async () => {
  const home = newHome({ AGENT_ORCHESTRATOR_IDLE_SECONDS: '0.02' });
  const facade = home.open();
  const ids = [];
  for (const pause of [10, 25, 30]) {
    ids.push((await facade.call('start_agent_session', { prompt: `say ${pause}` })).data.session_id);
    await delay(pause);
  }
  await expect.poll(home.pidFile).toBeUndefined();
  expect((await facade.call('list_agent_sessions')).data.total_count).toBe(3);
  expect(await resultOf(facade, ids[1])).toBe('25');
  expect(home.starts()).toBeGreaterThan(1);
});

test.each([
  ['damaged', () => '{"pid": 1'],
  ['of a reused pid', (port) => JSON.stringify({ pid: process.pid, url: `http://127.0.0.1:${port}` })],
  [
    'of a reused port',
    (port) =>
      JSON.stringify({
        pid: process.pid,
        url: `http://127.0.0.1:${port}`,
        control_port: port,
        key: 'old',
        instance: 'old',
      }),
  ],
])('a pid file %s is harmless', async (_, contentFor) => {
  let heard = '';
  const stranger = net.createServer((socket) =>
    socket.on('data', (data) => (heard += data) && socket.end('Hello\n')),
  );
  await new Promise((resolve) => stranger.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void stranger.close());
  const home = newHome();
  home.write('coordinator.json', contentFor(stranger.address().port));
  expect((await home.open().call('list_agent_blueprints')).status).toBe('ok');
  expect(home.pidFile().pid).not.toBe(process.pid);
  expect(heard).not.toContain('HTTP');
});

test('a client with other settings is served and warned, and no secret shows', async () => {
  const home = newHome({ AGENT_ORCHESTRATOR_TOKEN: 'the-first-token-0123456789' });
  const first = home.open();
  expect((await first.call('list_agent_sessions')).status).toBe('ok');
  const other = home.open({ AGENT_ORCHESTRATOR_TOKEN: 'the-second-token-0123456789', RUNNER_MAX_RUNS: '9' });
  const { status, text } = await other.call('list_agent_sessions');
  expect(status).toBe('warning');
  expect(text).toMatch(/differ in RUNNER_MAX_RUNS, AGENT_ORCHESTRATOR_TOKEN\..*orchestrator-mcp local stop/);
  expect((await other.call('get_agent_session_result', { session_id: 'ses_0' })).error.hint).toContain(
    'local stop',
  );

  const control = await sendToRunning(home.folder, 'status');
  control.close();
  const files = [home.files.pidFile, home.files.log];
  expect(JSON.stringify([text, control, files.map((file) => fs.readFileSync(file, 'utf8'))])).not.toContain(
    '-token-0123',
  );
  expect(files.map((file) => fs.statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);

  home.write('profiles.json', '{"other": {"command": "other"}}');
  expect((await first.call('list_agent_sessions')).message).toContain('differ in the profiles file');
});

test('a failed start gives its cause, and a later call works', async () => {
  const home = newHome();
  home.write('profiles.json', '{"broken');
  const { call } = home.open();
  expect((await call('list_agent_blueprints')).error).toMatchObject({
    code: 'not_configured',
    message: expect.stringMatching(/did not start: .*profiles\.json/),
  });
  home.write('profiles.json', '{}');
  expect((await call('list_agent_blueprints')).status).toBe('ok');
});

test('a process that dies without a word points to the log', async () => {
  const home = newHome({ NODE_OPTIONS: '--no-such-option' });
  expect((await home.open().call('list_agent_blueprints')).error.hint).toContain(home.files.log);
});

test('a client that leaves during the start takes the process with it', async () => {
  const home = newHome();
  const facade = home.open();
  const pending = facade.call('list_agent_blueprints');
  await expect.poll(() => fs.existsSync(home.files.log), { interval: 1 }).toBe(true);
  await facade.close();
  expect((await pending).message).toBe('The server is shutting down.');
  expect((await home.cli(['local', 'status'])).stdout).toContain('not running');
});

test('stop refuses while there is work, unless forced', async () => {
  const home = newHome();
  expect((await home.cli(['local', 'stop'])).stdout).toContain('not running');
  expect(fs.existsSync(home.folder)).toBe(false);
  const facade = home.open();
  const { session_id } = await startHeld(facade);
  const { pid, url } = home.pidFile();
  expect((await home.cli(['local'])).stdout).toMatch(new RegExp(`1 active run[^]*${pid}\n.*${url}`));
  expect(await home.cli(['local', 'stop'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--force'),
  });
  const refused = await home.cli(['local', 'stop', '--json']);
  expect([refused.status, JSON.parse(refused.stdout)]).toMatchObject([
    1,
    { running: true, pid, has_work: true },
  ]);

  expect((await home.cli(['local', 'stop', '--force'])).stdout).toContain(
    `Stopped the local coordinator (pid ${pid})`,
  );
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect(JSON.parse((await home.cli(['local', 'status', '--json'])).stdout)).toEqual({ running: false });
  expect((await facade.call('get_agent_session_result', { session_id })).text).toContain('shut down');
  expect((await home.cli(['local', 'stop'])).status).toBe(0);
});

test('stop ends the agents that a killed process left behind', async () => {
  const home = newHome({ RUNNER_STOP_GRACE_SECONDS: '0.1' });
  const { call } = home.open();
  const file = path.join(temporaryFolder(), 'pids');
  await call('start_agent_session', { prompt: `spawn ${file}\nhang`, mode: 'async_poll' });
  await expect.poll(() => fs.existsSync(file)).toBe(true);
  const pids = JSON.parse(fs.readFileSync(file, 'utf8'));
  onTestFinished(() => pids.filter(isAlive).forEach((pid) => process.kill(pid, 'SIGKILL')));
  process.kill(home.pidFile().pid, 'SIGKILL');

  const { status, stdout } = await home.cli(['local', 'stop']);
  expect([status, stdout]).toEqual([0, expect.stringContaining('Ended 1 agent or script')]);
  await expect.poll(() => pids.filter(isAlive)).toEqual([]);
  expect(home.starts()).toBe(1);
});

test("a client's agent gets its own key while the process is unused, and otherwise it is told whose", async () => {
  const home = newHome();
  const [first, second] = ['sk-one', 'sk-two'].map((ANTHROPIC_API_KEY) => home.open({ ANTHROPIC_API_KEY }));
  const start = ({ call }) => call('start_agent_session', { prompt: 'env ANTHROPIC_API_KEY' });
  const warning = {
    status: 'warning',
    message: expect.stringMatching(/keys of the client that started.*ANTHROPIC_API_KEY.*local stop/),
    data: { result_text: 'sk-one' },
  };

  const held = await startHeld(first);
  expect(await start(second)).toMatchObject(warning);
  held.finish();
  expect(await resultOf(first, held.session_id)).toBe('all done');
  // Neither a client without a key nor a read is a reason to replace the process.
  expect(await start(home.open())).toMatchObject(warning);
  expect((await second.call('list_agent_sessions')).status).toBe('ok');
  expect(home.starts()).toBe(1);

  await expect.poll(async () => (await home.cli(['local', 'status'])).stdout).toContain('no work');
  expect(await start(second)).toMatchObject({ status: 'ok', data: { result_text: 'sk-two' } });
  expect(home.starts()).toBe(2);
  const control = await sendToRunning(home.folder, 'status');
  control.close();
  const stored = [home.files.pidFile, home.files.log].map((file) => fs.readFileSync(file, 'utf8')).join();
  for (const secret of ['sk-one', 'sk-two', control.state.account_fingerprints.ANTHROPIC_API_KEY])
    expect(stored).not.toContain(secret);
});

test("naming presets is all the set-up, and each agent gets its own key from .env and no other's", async () => {
  const bin = temporaryFolder();
  const script = `#!/bin/sh\nexec ${scriptedAgentCommand().join(' ')}`;
  for (const program of ['claude-agent-acp', 'codex-acp'])
    fs.writeFileSync(path.join(bin, program), script, { mode: 0o755 });
  const home = newHome({ AGENT_COMMAND: '', PATH: `${bin}:${process.env.PATH}` });
  const dotenv = 'AGENT_COMMAND=codex,claude\nANTHROPIC_API_KEY=a-key-of-the-usual-length';
  fs.writeFileSync(home.env.QUARTERDECK_DOTENV, dotenv);
  const { call } = home.open();
  const keyOf = async (agent_name) =>
    (await call('start_agent_session', { agent_name, prompt: 'env ANTHROPIC_API_KEY' })).data.result_text;
  expect([await keyOf('claude'), await keyOf('codex'), await keyOf('general')]).toEqual([
    '[redacted]',
    'unset',
    'unset',
  ]);
});
