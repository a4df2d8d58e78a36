import { generateKeyPairSync } from 'node:crypto';
import type { AppError } from '@quarterdeck/base';
import { type LoopbackServer, serveHandlers } from '@quarterdeck/testing';
import { type JWTPayload, SignJWT, UnsecuredJWT } from 'jose';
import { http, HttpResponse } from 'msw';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { jwtVerifier } from './auth0.js';

const newKey = (kid: string) => ({ kid, ...generateKeyPairSync('rsa', { modulusLength: 2048 }) });
const [first, second] = [newKey('first'), newKey('second')];
const now = () => Math.floor(Date.now() / 1000);
let tenant: LoopbackServer;
let verify: ReturnType<typeof jwtVerifier>;
const outcomeOf = (token: string) =>
  verify(token).then(
    () => 'accepted',
    ({ code }: AppError) => code,
  );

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
const passTime = (seconds: number) => vi.advanceTimersByTime(seconds * 1000);

beforeEach(async () => {
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  tenant = await serveHandlers();
  publish(first);
  verify = jwtVerifier({ url: new URL(tenant.url), audience: 'api', network: {} });
});
afterEach(async () => {
  vi.useRealTimers();
  await tenant.close();
});

test("the tenant's tokens are accepted, and the keys are fetched once", async () => {
  const tokens = [await sign(), await sign({ aud: ['other', 'api'] })];
  expect(await Promise.all(tokens.map(outcomeOf))).toEqual(['accepted', 'accepted']);
  expect(await verify(await sign({ sub: 'ci' }))).toEqual({
    name: 'jwt:ci',
    owner: 'operator',
    scopes: ['admin'],
  });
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
  expect(await outcomeOf(await token())).toBe('authentication');
});

test('a new key is picked up, but unknown keys do not flood the tenant', async () => {
  const token = await sign({}, second);
  for (let attempt = 0; attempt < 5; attempt++) expect(await outcomeOf(token)).toBe('authentication');
  expect(tenant.requests).toHaveLength(1);
  publish(first, second);
  vi.setSystemTime(Date.now() - 3_600_000);
  passTime(31);
  expect(await Promise.all([token, token].map(outcomeOf))).toEqual(['accepted', 'accepted']);
});

test('a withdrawn key stops working', async () => {
  expect(await outcomeOf(await sign())).toBe('accepted');
  publish(second);
  passTime(601);
  expect(await outcomeOf(await sign())).toBe('authentication');
});

test("the tenant's outage matters only until keys are known, and it is not flooded meanwhile", async () => {
  breakTenant();
  await expect(verify(await sign())).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('HTTP 500'),
  });
  expect([await outcomeOf(await sign()), tenant.requests.length]).toEqual(['unavailable', 1]);
  publish(first);
  passTime(1);
  expect(await outcomeOf(await sign())).toBe('accepted');
  breakTenant();
  passTime(601);
  expect(await outcomeOf(await sign())).toBe('accepted');
  expect([await outcomeOf(await sign({}, second)), tenant.requests.length]).toEqual(['authentication', 3]);
});
