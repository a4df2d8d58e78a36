import { Redactor, Settings } from '@quarterdeck/base';
import { serveHandlers } from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import {
  Auth0Tokens,
  CLIENT_SETTINGS,
  connectionOptions,
  COORDINATOR_SETTINGS,
  CoordinatorClient,
} from './index.js';

let grants, seen, refused, now;
const backend = await serveHandlers(
  http.post('*/oauth/token', async ({ request }) =>
    HttpResponse.json({ access_token: `access-token-${grants.push(await request.json())}` }),
  ),
  http.post('*/runs', ({ request }) => {
    const header = request.headers.get('authorization');
    seen.push(header);
    return refused.test(header)
      ? HttpResponse.json({ detail: 'Invalid token' }, { status: 403 })
      : HttpResponse.json({ run_id: 'r', session_id: 's', status: 'pending' }, { status: 201 });
  }),
);
const auth0 = {
  AUTH0_DOMAIN: backend.url,
  AUTH0_AUDIENCE: 'api',
  AUTH0_RUNNER_CLIENT_ID: 'id',
  AUTH0_RUNNER_CLIENT_SECRET: 'secret',
};
const deny = (status) =>
  backend.use(http.post('*/oauth/token', () => HttpResponse.json({ error: 'access_denied' }, { status })));
beforeEach(() => {
  backend.reset();
  [grants, seen, refused, now] = [[], [], /never/, 0];
});
afterAll(() => backend.close());

function open(env) {
  const redactor = new Redactor();
  const settings = new Settings({
    program: 'orchestrator-mcp',
    specs: COORDINATOR_SETTINGS,
    env: { AGENT_ORCHESTRATOR_API_URL: backend.url, ...env },
    findDotenv: false,
  });
  const client = new CoordinatorClient(
    connectionOptions({ settings, redactor }, settings.require(CLIENT_SETTINGS.urls)[0]),
  );
  onTestFinished(() => client.close());
  return { redactor, start: () => client.createRun({ type: 'start_session', parameters: {} }) };
}

function clockedTokens() {
  const tokens = new Auth0Tokens({
    url: backend.url,
    clientId: 'id',
    clientSecret: 's',
    audience: 'api',
    timeoutMs: 20_000,
    now: () => now,
  });
  onTestFinished(() => tokens.close());
  return tokens;
}

test('concurrent calls share one token, which is masked', async () => {
  const { start, redactor } = open(auth0);
  await Promise.all([start(), start(), start()]);
  expect(grants).toEqual([
    { grant_type: 'client_credentials', client_id: 'id', client_secret: 'secret', audience: 'api' },
  ]);
  expect(seen).toEqual(Array(3).fill('Bearer access-token-1'));
  expect(redactor.mask('access-token-1')).toBe('[redacted]');
});

test('renews a minute before the hour is over', async () => {
  const tokens = clockedTokens();
  await tokens.token();
  now = 3_539_000;
  expect(await tokens.token()).toBe('access-token-1');
  now = 3_540_000;
  expect(await tokens.token()).toBe('access-token-2');
});

test('a token serves to its end while Auth0 is down', async () => {
  const tokens = clockedTokens();
  await tokens.token();
  deny(500);
  now = 3_590_000;
  expect(await tokens.token()).toBe('access-token-1');
  now = 3_600_000;
  await expect(tokens.token()).rejects.toMatchObject({ code: 'unavailable' });
});

test('a refused token is replaced once', async () => {
  const { start } = open(auth0);
  refused = /-1$/;
  await start();
  expect(seen).toEqual(['Bearer access-token-1', 'Bearer access-token-2']);
  refused = /./;
  await expect(start()).rejects.toMatchObject({ code: 'authentication' });
  expect(seen).toHaveLength(4);
});

test('wrong credentials are named as the cause', async () => {
  deny(401);
  await expect(open(auth0).start()).rejects.toMatchObject({
    code: 'authentication',
    message: 'Auth0 gave no token: access_denied',
  });
  expect(seen).toEqual([]);
});

test('a fixed token outranks Auth0, and without either none is sent', async () => {
  await open({ ...auth0, AGENT_ORCHESTRATOR_TOKEN: 'fixed' }).start();
  await open({ AUTH0_DOMAIN: backend.url }).start();
  expect(seen).toEqual(['Bearer fixed', null]);
});

test.each([
  [{ AUTH0_AUDIENCE: '' }, 'AUTH0_AUDIENCE is not set'],
  [{ AUTH0_RUNNER_CLIENT_SECRET: 'op://v/i/f' }, 'unresolved'],
  [{ AUTH0_DOMAIN: 'http://tenant.invalid' }, 'https://'],
  [{ AGENT_ORCHESTRATOR_TOKEN: 'Bearer x' }, 'without spaces'],
])('refuses the settings %j', (env, message) => {
  expect(() => open({ ...auth0, ...env })).toThrow(message);
});
