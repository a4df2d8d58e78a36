import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { allStatuses, commandLineOf } from '@quarterdeck/base';
import { binPath, cleanEnvironment, serveHandlers, startSupervisord } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';

test('the page has the true cause while a server is down, and works when that is back', async () => {
  const [daemon, other] = await Promise.all([startSupervisord(), serveHandlers()]);
  onTestFinished(() => Promise.all([daemon.stop(), other.close()]));
  const { port } = new URL(other.url);
  const flags = ['--port', '0', '--port', `supervisord=${port}`, '--json'];
  const up = spawn(process.execPath, [binPath('quarterdeck'), 'up', ...flags], {
    // One failure opens the breaker, for longer than the test lasts.
    env: cleanEnvironment({
      SUPERVISORD_URL: daemon.url,
      CIRCUIT_BREAKER_MCP_FAILURE_THRESHOLD: '1',
      CIRCUIT_BREAKER_MCP_RECOVERY_TIMEOUT: '600',
    }),
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(up, 'exit');
  onTestFinished(async () => void (up.kill(), await exited));
  const lines = [];
  await once(
    createInterface(up.stdout).on('line', (line) => lines.push(line)),
    'line',
  );
  const { url, link } = JSON.parse(lines[0]).assistant;
  const ask = async (route, body?, token = session) => {
    const init = { method: body ? 'POST' : 'GET', body: JSON.stringify(body) };
    return (await fetch(url + route, { ...init, headers: { authorization: `Bearer ${token}` } })).json();
  };
  const signIn = async () => (await ask('/auth/session', { code: link.split('=')[1] }, '')).token;
  const session = await signIn();
  const statusOf = async (name) => (await ask('/api/status')).servers.find((server) => server.name === name);
  const list = () => ask('/api/tools/supervisord-mcp/list_processes', {});
  const pidOf = (name) =>
    allStatuses().find(({ pid, parent }) => parent === up.pid && commandLineOf(pid).includes(binPath(name)))
      ?.pid;

  expect(await statusOf('coder-fleet-mcp')).toMatchObject({ state: 'not_configured' });
  const taken = {
    message: `supervisord-mcp cannot start: port ${port} is in use.`,
    hint: expect.stringContaining('--port supervisord-mcp=PORT'),
  };
  expect(await statusOf('supervisord-mcp')).toMatchObject({ state: 'unavailable', problem: taken });
  expect((await list()).error).toMatchObject({ code: 'unavailable', ...taken });
  const { sources } = await ask('/api/inbox');
  expect(sources.map(({ server }) => server)).not.toContain('coder-fleet-mcp');
  expect(sources.find(({ server }) => server === 'supervisord-mcp')).toMatchObject({
    state: 'unavailable',
    problem: taken,
  });
  await other.close();
  await expect.poll(() => statusOf('supervisord-mcp')).toMatchObject({ state: 'connected' });

  const killed = pidOf('supervisord-mcp');
  process.kill(killed, 'SIGKILL');
  await list();
  await expect.poll(() => pidOf('supervisord-mcp') ?? killed).not.toBe(killed);
  await expect.poll(list).toMatchObject({ success: true });

  const assistant = pidOf('quarterdeck-assistant');
  process.kill(assistant, 'SIGKILL');
  await expect.poll(() => pidOf('quarterdeck-assistant') ?? assistant).not.toBe(assistant);
  await expect.poll(list).toMatchObject({ success: true });
  expect(await signIn()).toMatch(/^session\./);

  up.kill('SIGINT');
  expect([await exited, lines.length]).toEqual([[0, null], 1]);
});
