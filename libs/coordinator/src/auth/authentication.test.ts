import { generateKeyPairSync } from 'node:crypto';
import { loadToken } from '@quarterdeck/auth';
import { Redactor, Settings } from '@quarterdeck/base';
import { type LoopbackServer, serveHandlers, temporaryFolder } from '@quarterdeck/testing';
import { type JWTPayload, SignJWT, UnsecuredJWT } from 'jose';
import { http, HttpResponse } from 'msw';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { HttpRefusal } from '../refusal.js';
import { COORDINATOR_AUTH_SETTINGS, coordinatorAuthentication } from './index.js';

function open(env: Record<string, string> = {}, noAuth = false) {
  const settings = new Settings({
    program: 'test',
    specs: COORDINATOR_AUTH_SETTINGS,
    env: { QUARTERDECK_HOME: temporaryFolder(), ...env },
    findDotenv: false,
  });
  const authenticate = coordinatorAuthentication({ settings, redactor: new Redactor() }, { noAuth });
  const statusOf = (token?: string) =>
    authenticate(token).then(
      () => 200,
      (error: unknown) => (error instanceof HttpRefusal ? error.status : error),
    );
  return { settings, authenticate, statusOf };
}

test("by default only the home folder's token is accepted", async () => {
  const { settings, statusOf } = open();
  const tokens = [loadToken(settings), undefined, '', 'wrong'];
  expect(await Promise.all(tokens.map(statusOf))).toEqual([200, 401, 401, 403]);
});

test("a configured token replaces the home folder's", async () => {
  const { settings, statusOf } = open({ AGENT_ORCHESTRATOR_TOKEN: 'shared-token' });
  expect([await statusOf('shared-token'), await statusOf(loadToken(settings))]).toEqual([200, 403]);
});

test('without authentication no token is needed', async () => {
  expect(await open({}, true).statusOf()).toBe(200);
});

test.each([
  [{ AUTH0_AUDIENCE: 'api' }, /AUTH0_DOMAIN is not set/],
  [{ AUTH0_DOMAIN: 'tenant.invalid' }, /AUTH0_AUDIENCE is not set/],
  [{ AUTH0_DOMAIN: 'http://tenant.invalid', AUTH0_AUDIENCE: 'api' }, /AUTH0_DOMAIN must be/],
])('AUTH_ENABLED with %j is refused at the start', (env, message) => {
  expect(() => open({ AUTH_ENABLED: 'true', ...env })).toThrow(message);
});

describe('with Auth0', () => {
  const newKey = (kid: string) => ({ kid, ...generateKeyPairSync('rsa', { modulusLength: 2048 }) });
  const [first, second] = [newKey('first'), newKey('second')];
  const now = () => Math.floor(Date.now() / 1000);
  let tenant: LoopbackServer;
  let coordinator: ReturnType<typeof open>;

  const publish = (...keys: (typeof first)[]) =>
    tenant.use(
      http.get('*/.well-known/jwks.json', () =>
        HttpResponse.json({
          keys: keys.map(({ kid, publicKey }) => ({ kid, ...publicKey.export({ format: 'jwk' }) })),
        }),
      ),
    );
  const breakTenant = () => tenant.use(http.get('*', () => new HttpResponse(null, { status: 500 })));
  const claims = (changes: JWTPayload = {}) => ({
    iss: `${tenant.url}/`,
    aud: 'api',
    exp: now() + 3600,
    ...changes,
  });
  const sign = (changes?: JWTPayload, { kid, privateKey } = first, alg = 'RS256') =>
    new SignJWT(claims(changes)).setProtectedHeader({ alg, kid }).sign(privateKey);
  const passTime = (seconds: number) => vi.setSystemTime(Date.now() + seconds * 1000);

  beforeEach(async () => {
    tenant = await serveHandlers();
    publish(first);
    coordinator = open({ AUTH_ENABLED: 'true', AUTH0_DOMAIN: tenant.url, AUTH0_AUDIENCE: 'api' });
  });
  afterEach(async () => {
    vi.useRealTimers();
    await tenant.close();
  });

  test("the tenant's tokens and the shared one are accepted, and the keys are fetched once", async () => {
    const tokens = [await sign(), await sign({ aud: ['other', 'api'] }), loadToken(coordinator.settings)];
    expect(await Promise.all(tokens.map(coordinator.statusOf))).toEqual([200, 200, 200]);
    expect(await coordinator.statusOf()).toBe(401);
    expect(tenant.requests).toHaveLength(1);
  });

  test.each<[string, () => string | Promise<string>]>([
    ['has expired', () => sign({ exp: now() - 60 })],
    ['never expires', () => sign({ exp: undefined })],
    ['is for another audience', () => sign({ aud: 'other' })],
    ['is from another issuer', () => sign({ iss: 'https://other.invalid/' })],
    ['is signed with another key', () => sign({}, { ...second, kid: 'first' })],
    ['uses another algorithm', () => sign({}, first, 'PS256')],
    ['is unsigned', () => new UnsecuredJWT(claims()).encode()],
    ['is no JWT', () => 'wrong'],
  ])('a token that %s is refused', async (_, token) => {
    expect(await coordinator.statusOf(await token())).toBe(403);
  });

  test('a new key is picked up, but unknown keys do not flood the tenant', async () => {
    const token = await sign({}, second);
    for (let attempt = 0; attempt < 5; attempt++) expect(await coordinator.statusOf(token)).toBe(403);
    expect(tenant.requests).toHaveLength(1);
    publish(first, second);
    passTime(31);
    expect(await Promise.all([token, token].map(coordinator.statusOf))).toEqual([200, 200]);
  });

  test('a withdrawn key stops working', async () => {
    expect(await coordinator.statusOf(await sign())).toBe(200);
    publish(second);
    passTime(601);
    expect(await coordinator.statusOf(await sign())).toBe(403);
  });

  test("the tenant's outage is a 503 only until keys are known", async () => {
    breakTenant();
    await expect(coordinator.authenticate(await sign())).rejects.toMatchObject({
      status: 503,
      detail: expect.stringContaining('HTTP 500'),
    });
    publish(first);
    expect(await coordinator.statusOf(await sign())).toBe(200);
    breakTenant();
    passTime(601);
    expect(await coordinator.statusOf(await sign())).toBe(200);
  });
});
