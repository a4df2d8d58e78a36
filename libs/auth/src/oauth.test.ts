import { createSecretKey } from 'node:crypto';
import { AppError, createContext, Settings } from '@quarterdeck/base';
import { cleanEnvironment, serveHandlers, startOAuthProvider } from '@quarterdeck/testing';
import { SignJWT, UnsecuredJWT } from 'jose';
import { http, HttpResponse } from 'msw';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { authenticationFor, challengeFor, mcpResource, oauthFrom, resourceMetadata } from './index.js';
import { findKeys } from './jwt/index.js';

const aud = 'https://deck.test/mcp';
const settingsOf = (env) => new Settings({ program: 'x', env: cleanEnvironment(env) });
const oauthOf = (MCP_PUBLIC_URL, facts = mcpResource('todo-mcp'), OAUTH_ISSUER = 'https://id.test') =>
  oauthFrom(settingsOf({ OAUTH_ISSUER, MCP_PUBLIC_URL }), facts);

let provider;
let authenticate;
beforeAll(async () => {
  provider = await startOAuthProvider();
  const oauth = oauthOf(aud, undefined, provider.issuer);
  authenticate = authenticationFor(createContext(settingsOf({}), { write() {} }), {
    host: '::1',
    auth: true,
    oauth,
  });
});
afterAll(() => provider.close());

it.each([
  ['https://deck.test', '/mcp', 'https://deck.test/mcp'],
  ['https://DECK.test:443/mcp/', '/mcp', 'https://deck.test/mcp'],
  ['https://deck.test/{server}', '/mcp', 'https://deck.test/todo'],
  ['https://{server}.deck.test/mcp', '/mcp', 'https://todo.deck.test/mcp'],
  ['https://{server}.deck.test/mcp', '', 'https://todo.deck.test'],
])('the public address %s with the path "%s" is the resource %s', (given, path, resource) => {
  expect(resourceMetadata(oauthOf(given, { ...mcpResource('todo-mcp'), path })).resource).toBe(resource);
});

it.each([
  '',
  'deck.test',
  'http://deck.test',
  'https://a:b@deck.test',
  'https://deck.test/#x',
  'https://deck.test/"',
])('refuses the public address "%s"', (given) =>
  expect(() => oauthOf(given)).toThrow(/^MCP_PUBLIC_URL (must be|is not set)/),
);

it('challenges only where another token would help', () => {
  const challenge = (code, reason?) =>
    challengeFor(oauthOf(aud), new AppError(code, '', { hint: '', reason }));
  const rest =
    'scope="todo:read todo:write", resource_metadata="https://deck.test/.well-known/oauth-protected-resource/mcp"';
  expect(challenge('authentication')).toBe(`Bearer ${rest}`);
  expect(challenge('authentication', 'invalid_token')).toBe(`Bearer error="invalid_token", ${rest}`);
  expect(challenge('forbidden', 'missing_scope')).toBe(`Bearer error="insufficient_scope", ${rest}`);
  expect(challenge('forbidden')).toBeUndefined();
});

it.each([
  [{ scope: 'openid todo:read Admin' }, ['todo:read']],
  [{ scp: ['write', 7] }, ['write']],
  [{ permissions: ['admin'] }, []],
])('reads the scopes of %j', async (claims, scopes) => {
  const principal = await authenticate(await provider.mint({ aud: ['x', aud], sub: 'operator', ...claims }));
  expect(principal).toMatchObject({ name: 'oauth:operator', owner: 'oauth:operator', scopes });
});

const claims = () => ({ aud, sub: 'a', iss: provider.issuer, exp: Date.now() / 1000 + 60, scope: 'admin' });
it.each([
  ['for another audience', () => provider.mint({ ...claims(), aud: 'https://deck.test/other' })],
  ['for no audience', () => provider.mint({ ...claims(), aud: undefined })],
  ['of another issuer', () => provider.mint({ ...claims(), iss: 'https://id.test' })],
  ['without a subject', () => provider.mint({ ...claims(), sub: undefined })],
  ['without an expiry', () => provider.mint({ ...claims(), exp: undefined })],
  ['without a signature', () => new UnsecuredJWT(claims()).encode()],
  [
    'signed with a secret',
    () =>
      new SignJWT(claims())
        .setProtectedHeader({ alg: 'HS256', kid: 'test' })
        .sign(createSecretKey(Buffer.alloc(32))),
  ],
  ['that is opaque', () => 'opaque'],
])('refuses a token %s', async (_, make) => {
  await expect(authenticate(await make())).rejects.toMatchObject({
    code: 'authentication',
    reason: 'invalid_token',
  });
});

it('refuses a token that it remembers, once that has expired', async () => {
  const token = await provider.mint(claims());
  await authenticate(token);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 70_000 });
  onTestFinished(() => void vi.useRealTimers());
  await expect(authenticate(token)).rejects.toThrow('expired');
});

it('finds the keys of an issuer with a path, and takes none from metadata of another', async () => {
  const server = await serveHandlers();
  onTestFinished(server.close);
  const issuer = `${server.url}/realms/team`;
  const publish = (metadata) =>
    server.use(http.get('*/realms/team/.well-known/openid-configuration', () => HttpResponse.json(metadata)));
  await expect(findKeys(issuer, {})).rejects.toThrow('HTTP 501');
  publish({ issuer: `${issuer}/`, jwks_uri: `${issuer}/certs` });
  expect(String(await findKeys(issuer, {}))).toBe(`${issuer}/certs`);
  publish({ issuer: server.url, jwks_uri: `${issuer}/certs` });
  await expect(findKeys(issuer, {})).rejects.toThrow('names another issuer');
  publish({ issuer, jwks_uri: 'http://keys.test' });
  await expect(findKeys(issuer, {})).rejects.toThrow('no https:// jwks_uri');
});
