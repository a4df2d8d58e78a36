import { freePort, serveHandlers } from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { expect, onTestFinished, test } from 'vitest';
import { newHome } from '../../test/home.js';

async function startCoordinator(home, ...flags) {
  const coordinator = home.begin(['coordinator', '--port', '0', ...flags]);
  return { ...coordinator, url: (await coordinator.logLine('listening')).url };
}

test("coordinator, runner and client on one machine work with the home folder's token", async () => {
  const home = newHome();
  const coordinator = await startCoordinator(home);
  expect(coordinator.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect((await fetch(`${coordinator.url}/sessions`)).status).toBe(401);
  const env = { AGENT_ORCHESTRATOR_API_URL: coordinator.url };
  const runner = home.begin(['runner'], env);
  await runner.logLine('The runner is ready');
  const { data } = await home.open(env).call('start_agent_session', { prompt: 'say hello' });
  expect(data.result_text).toBe('hello');
  expect(home.pidFile()).toBeUndefined();
  expect([await runner.stop(), await coordinator.stop()]).toEqual([0, 0]);
});

test('a client goes on to the next coordinator of its list', async () => {
  const home = newHome();
  const coordinators = [await startCoordinator(home), await startCoordinator(home)];
  const { call } = home.open({ AGENT_ORCHESTRATOR_API_URL: coordinators.map(({ url }) => url).join(', ') });
  for (const coordinator of coordinators) {
    expect((await call('list_agent_sessions')).status).toBe('ok');
    await coordinator.stop();
  }
  expect((await call('list_agent_sessions')).error.code).toBe('unavailable');
});

test("a coordinator that is not ours is never shown the home folder's token", async () => {
  const shown = [];
  const other = await serveHandlers(
    http.all('*', ({ request }) => {
      shown.push(request.headers.get('authorization'));
      return HttpResponse.json({ detail: 'Missing token' }, { status: 401 });
    }),
  );
  onTestFinished(other.close);
  const { error } = await newHome({ AGENT_ORCHESTRATOR_API_URL: other.url })
    .open()
    .call('list_agent_blueprints');
  expect([error.code, new Set(shown)]).toEqual(['authentication', new Set([null])]);
});

test('a coordinator says that --read-only does not bind it', async () => {
  const { logLine } = await startCoordinator(newHome(), '--read-only');
  expect((await logLine('read-only mode does not apply to a coordinator')).hint).toContain('start runs');
});

test('--no-auth asks for no token', async () => {
  const { url } = await startCoordinator(newHome(), '--no-auth');
  expect((await fetch(`${url}/sessions`)).status).toBe(200);
});

test.each([
  [['coordinator', '--no-auth', '--host', '0.0.0.0', '--port', '0'], 2, 'loopback only'],
  [['coordinator', '--port', '70000'], 2, 'from 0 to 65535'],
  [['coordinator', '--port', '0', '--dotenv', '/no/such.env'], 1, 'does not exist'],
  [['runner'], 1, 'starts with http'],
])('refuses %j', async (args, status, words) => {
  const home = newHome({ AGENT_ORCHESTRATOR_API_URL: 'nowhere' });
  expect(await home.cli(args)).toMatchObject({ status, stderr: expect.stringContaining(words) });
});

test('a runner without a coordinator fails in the end, but Ctrl+C is no failure', async () => {
  const home = newHome({ AGENT_ORCHESTRATOR_API_URL: `http://127.0.0.1:${await freePort()}` });
  expect(await home.cli(['runner'], { RUNNER_CONNECT_SECONDS: '0' })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Cannot reach the coordinator'),
  });
  expect(await home.begin(['runner']).stop()).toBe(0);
});
