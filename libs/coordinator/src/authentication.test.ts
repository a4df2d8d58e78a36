import { generateKeyPairSync } from 'node:crypto';
import { loadToken } from '@quarterdeck/auth';
import { createContext, Settings } from '@quarterdeck/base';
import { serveHandlers, temporaryFolder } from '@quarterdeck/testing';
import { SignJWT } from 'jose';
import { http, HttpResponse } from 'msw';
import { expect, onTestFinished, test } from 'vitest';
import { Api } from '../test/harness.js';
import { COORDINATOR_SERVER_SETTINGS, coordinatorAuthentication, startCoordinator } from './index.js';

async function open(env: Record<string, string> = {}, noAuth = false) {
  const settings = new Settings({
    program: 'test',
    specs: COORDINATOR_SERVER_SETTINGS,
    env: { QUARTERDECK_HOME: temporaryFolder(), ...env },
    findDotenv: false,
  });
  const context = createContext(settings, process.stderr);
  const authenticate = coordinatorAuthentication(context, { noAuth });
  const coordinator = await startCoordinator(context, { host: '127.0.0.1', port: 0, authenticate });
  onTestFinished(() => coordinator.close());
  const call = (token?: string) => new Api(coordinator.url, token).call('GET', '/runners');
  return { settings, call, statusOf: async (token?: string) => (await call(token)).status };
}

test("by default only the home folder's token is accepted", async () => {
  const { settings, statusOf } = await open();
  const tokens = [loadToken(settings), undefined, '', 'wrong'];
  expect(await Promise.all(tokens.map(statusOf))).toEqual([200, 401, 401, 403]);
});

test("a configured token replaces the home folder's", async () => {
  const { settings, statusOf } = await open({ AGENT_ORCHESTRATOR_TOKEN: 'shared-token' });
  expect([await statusOf('shared-token'), await statusOf(loadToken(settings))]).toEqual([200, 403]);
});

test('without authentication no token is needed', async () => {
  expect(await (await open({}, true)).statusOf()).toBe(200);
});

test.each([
  [{ AUTH0_AUDIENCE: 'api' }, /AUTH0_DOMAIN is not set/],
  [{ AUTH0_DOMAIN: 'tenant.invalid' }, /AUTH0_AUDIENCE is not set/],
  [{ AUTH0_DOMAIN: 'http://tenant.invalid', AUTH0_AUDIENCE: 'api' }, /AUTH0_DOMAIN must be/],
])('AUTH_ENABLED with %j is refused at the start', async (env, message) => {
  await expect(open({ AUTH_ENABLED: 'true', ...env })).rejects.toThrow(message);
});

test("with Auth0, the tenant's tokens and the shared one are accepted, and an outage is a 503", async () => {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const keys = [publicKey.export({ format: 'jwk' })];
  const tenant = await serveHandlers();
  onTestFinished(() => tenant.close());
  tenant.use(http.get('*/.well-known/jwks.json', () => HttpResponse.json({ keys })));
  const env = { AUTH_ENABLED: 'true', AUTH0_DOMAIN: tenant.url, AUTH0_AUDIENCE: 'api' };
  const sign = (exp: number, claims = {}) =>
    new SignJWT({ iss: `${tenant.url}/`, aud: 'api', exp, ...claims })
      .setProtectedHeader({ alg: 'RS256' })
      .sign(privateKey);
  const { settings, call, statusOf } = await open(env);
  const good = await sign(Date.now() / 1000 + 3600);
  const tokens = [good, loadToken(settings), undefined, 'wrong'];
  expect(await Promise.all(tokens.map(statusOf))).toEqual([200, 200, 401, 403]);
  expect(await call(await sign(1))).toMatchObject({
    status: 403,
    body: { detail: 'This token has expired. Fetch a new one.', error: { code: 'authentication' } },
  });

  const scoped = await open({ ...env, AUTH0_REQUIRE_SCOPES: 'true' });
  const withScope = (scope: string) => sign(Date.now() / 1000 + 3600, { sub: 'ann', scope });
  expect(await scoped.statusOf(await withScope('orchestrator:read'))).toBe(200);
  expect(await scoped.call(await withScope('todo:write'))).toMatchObject({
    status: 403,
    body: { error: { reason: 'missing_scope' } },
  });
  expect(await statusOf(await withScope('todo:write'))).toBe(200);

  tenant.use(http.get('*', () => new HttpResponse(null, { status: 500 })));
  expect(await (await open(env)).call(good)).toMatchObject({
    status: 503,
    body: { detail: expect.stringContaining('HTTP 500') },
  });
});
