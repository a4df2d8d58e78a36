import { once } from 'node:events';
import http from 'node:http';
import { cleanEnvironment, freePort, startBin, startOAuthProvider } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { runAssistant } from '../src/cli.js';
import { calling, clientOf, openAssistant, socketTo } from './assistant.js';
import { openPage, useBrowser } from './browser.js';
import { poll } from './poll.js';

const SECRET = 'secret-of-the-page';

useBrowser();

/** The real provider with the page as its client, and the settings for both. Nobody is granted more than todos. */
async function openProvider({ secret, ...options } = {}) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const credentials = secret ? { client_secret: secret } : { token_endpoint_auth_method: 'none' };
  const provider = await startOAuthProvider({
    clients: [{ client_id: 'page', redirect_uris: [`${url}/`], ...credentials }],
    mayHave: (user, scope) => user !== 'stranger' && scope.startsWith('todo:'),
    ...options,
  });
  onTestFinished(provider.close);
  const env = {
    APP_PORT: String(port),
    OAUTH_ISSUER: provider.issuer,
    MCP_PUBLIC_URL: url,
    OAUTH_CLIENT_ID: 'page',
    ...(secret && { OAUTH_CLIENT_SECRET: secret }),
  };
  return { provider, env, url };
}

async function openSignIn(options) {
  const { provider, env } = await openProvider(options);
  const assistant = await openAssistant(calling(['create_todo', { title: 'Water the plants' }]), env);
  const opened = await openPage({ ...assistant, issuer: provider.issuer }, {}, `${assistant.url}/#/todos`);
  return { ...opened, assistant, provider };
}

async function logIn(page, user) {
  await page.getByLabel('Login').fill(user);
  await page.getByRole('button', { name: 'Sign in' }).click();
}

test("the provider's tokens work for this audience alone, and refusals say how to get one", async () => {
  const { provider, env } = await openProvider();
  const publicUrl = 'https://assistant.example';
  const { url, json } = await openAssistant(undefined, {
    ...env,
    MCP_PUBLIC_URL: 'https://{server}.example',
  });
  const as = async (claims) =>
    clientOf(url, await provider.mint({ sub: 'ann', aud: publicUrl, scope: 'todo:read', ...claims }));
  const refusalOf = ({ status, headers }) => [status, headers.get('www-authenticate')];
  const metadata = `resource_metadata="${publicUrl}/.well-known/oauth-protected-resource"`;
  expect(await json('/.well-known/oauth-protected-resource')).toMatchObject({
    resource: publicUrl,
    authorization_servers: [provider.issuer],
  });
  expect(refusalOf(await fetch(`${url}/threads`))).toEqual([401, expect.stringContaining(metadata)]);
  for (const claims of [{ aud: 'https://todo.example/mcp' }, { exp: 1 }])
    expect(refusalOf(await (await as(claims)).request('/threads'))).toEqual([
      401,
      expect.stringContaining('invalid_token'),
    ]);

  const ann = await as({});
  expect((await ann.json('/api/status')).user).toMatchObject({ name: 'oauth:ann', scopes: ['todo:read'] });
  expect((await ann.tool('list_todos')).success).toBe(true);
  for (const path of ['/chat/stream', '/api/tools/todo-mcp/create_todo'])
    expect(refusalOf(await ann.request(path, { message: 'Hi' }))).toEqual([
      403,
      expect.stringContaining('insufficient_scope'),
    ]);

  const get = async (path, headers) =>
    (await once(http.get(url + path, { headers }), 'response'))[0].resume();
  expect((await get('/', { host: 'assistant.example', origin: publicUrl })).statusCode).toBe(200);
  expect((await get('/', { host: 'todo.example' })).statusCode).toBe(403);
  const upgrade = await get('/ws/chat', { connection: 'upgrade', upgrade: 'websocket' });
  expect(upgrade.headers['www-authenticate']).toContain(metadata);

  // The verifier allows five seconds for clocks that differ.
  const ending = await provider.mint({
    sub: 'ann',
    aud: publicUrl,
    scope: 'write',
    exp: Date.now() / 1000 - 3,
  });
  const { socket } = await socketTo(url, {}, ['bearer', ending]);
  expect((await once(socket, 'close'))[0]).toBe(1008);
});

test('in the bundle, a code works once, and only with the state and verifier of the browser that began', async () => {
  const { provider, env, url } = await openProvider({ secret: SECRET });
  const bin = startBin('quarterdeck-assistant', [], { ...env, LOG_LEVEL: 'debug' });
  onTestFinished(() => bin.stop());
  await bin.logLine('listening');
  const { json } = clientOf(url, '');
  const [mine, other] = [await json('/auth/oauth/begin', {}), await json('/auth/oauth/begin', {})];
  const { search: query } = await provider.signIn(mine.url, 'ann');
  const finish = (secrets) => json('/auth/oauth/finish', { query, ...secrets });
  expect((await finish(other)).error).toContain('not begun in this browser');
  expect((await finish({ ...other, state: mine.state })).error).toContain('invalid_grant');
  const { token } = await finish(mine);
  expect((await clientOf(url, token).json('/api/status')).user.scopes).toEqual(['todo:read', 'todo:write']);
  expect((await finish(mine)).error).toContain('invalid_grant');
  await bin.stop();
  for (const secret of [token, SECRET]) expect(mine.url + bin.output.stderr).not.toContain(secret);
});

test('a wrong client secret is named as the cause', async () => {
  const { provider, env } = await openProvider({ secret: SECRET });
  const { json } = await openAssistant(undefined, { ...env, OAUTH_CLIENT_SECRET: 'another-secret' });
  const attempt = await json('/auth/oauth/begin', {});
  const { search: query } = await provider.signIn(attempt.url, 'ann');
  expect((await json('/auth/oauth/finish', { ...attempt, query })).error).toContain('OAUTH_CLIENT_SECRET');
});

test('a person signs in at the provider, works with the granted scopes, and signs out', async () => {
  const { page, press, say, textOf, shoot, assistant } = await openSignIn();
  const addresses = [];
  page.on('request', (request) => addresses.push(request.url()));
  await page.getByRole('button', { name: /^Continue with/ }).waitFor();
  await shoot('sign-in');
  await press(/^Continue with/);
  await logIn(page, 'ann');
  await say('Remind me to water the plants');
  await poll(textOf('Todos')).toContain('Water the plants');
  expect(await page.getByRole('contentinfo').innerText()).toContain('oauth:ann');
  expect(await page.getByRole('navigation', { name: 'Views' }).innerText()).toMatch(/^Inbox\W+Todos\s+Chat$/);
  await shoot('signed-in');
  await poll(() => assistant.logged('audit')).toMatchObject([{ caller: 'oauth:ann' }]);
  const token = await page.evaluate(() => localStorage.getItem('quarterdeck.session'));
  expect([...addresses, ...assistant.logs].join()).not.toContain(token);
  expect(page.url()).not.toContain('code=');

  await press('Sign out');
  await press(/^Continue with/);
  await logIn(page, 'ben');
  await press('Past threads');
  await poll(textOf('Chat')).toContain('No past threads');
  expect(await page.getByRole('contentinfo').innerText()).toContain('oauth:ben');
});

test('after the token has expired, the person gets back in and finds what they typed', async () => {
  const { page, press, textOf, shoot, provider, assistant } = await openSignIn();
  await press(/^Continue with/);
  await logIn(page, 'ann');
  await page.getByLabel('New todo').fill('Half a todo');
  await page.getByLabel('Message', { exact: true }).fill('Half a thought');
  const expired = await provider.mint({ sub: 'ann', aud: assistant.url, scope: 'todo:write', exp: 1 });
  await page.evaluate((token) => localStorage.setItem('quarterdeck.session', token), expired);
  await page.keyboard.press('Enter');
  await page.getByText('What you typed is kept').waitFor();
  expect(await page.getByRole('main').count()).toBe(0);
  await shoot('sign-in-again');
  const [popup] = await Promise.all([page.waitForEvent('popup'), press(/^Continue with/)]);
  await page.getByRole('main').waitFor();
  await poll(() => popup.isClosed()).toBe(true);
  expect(await page.getByLabel('New todo').inputValue()).toBe('Half a todo');
  expect(await page.getByLabel('Message', { exact: true }).inputValue()).toBe('Half a thought');
  await poll(() => page.getByRole('alert').count()).toBe(0);
  await press('Send');
  await poll(textOf('Todos')).toContain('Water the plants');
});

test("a refusal, no scope, another browser's answer and a provider that is down are each explained", async () => {
  const { page, press, provider, assistant } = await openSignIn();
  const alert = () => page.getByRole('alert').innerText();
  await press(/^Continue with/);
  await press('Refuse');
  await poll(alert).toContain('Access was refused at the provider');

  await press(/^Continue with/);
  await logIn(page, 'stranger');
  await poll(alert).toContain('oauth:stranger lacks the scope read');

  const elsewhere = await assistant.json('/auth/oauth/begin', {});
  await page.goto((await provider.signIn(elsewhere.url, 'ann')).href);
  await poll(alert).toContain('not begun in this browser tab');

  await provider.close();
  await press(/^Continue with/);
  await poll(alert).toContain(`The provider at ${provider.issuer} cannot be used`);
});

test('a reader signs in by token, sees boards without controls or errors, and is out once revoked', async () => {
  const assistant = await openAssistant();
  await (await assistant.person('alice', ['write'])).tool('create_todo', { title: 'Read me' });
  const reader = await assistant.person('wall-screen', ['todo:read'], { owner: 'alice' });
  const { page, press, textOf, shoot } = await openPage(assistant, {}, `${assistant.url}/#/todos`);
  await page.getByLabel('Token').fill(reader.token);
  await press('Sign in');
  await poll(textOf('Todos')).toContain('Read me');
  expect(await textOf('Chat')()).toContain('read-only access');
  expect(await page.getByLabel('Message', { exact: true }).isDisabled()).toBe(true);
  expect(
    await page
      .getByLabel(/^(New todo|Edit )/)
      .or(page.getByRole('alert'))
      .count(),
  ).toBe(0);
  await page.setViewportSize({ width: 360, height: 740 });
  await shoot('reader-phone');
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  await reader.revoke();
  await page.getByRole('heading', { name: 'Sign in again' }).waitFor();
});

test('doctor checks the provider, and names the redirect address', async () => {
  const { provider, env, url } = await openProvider();
  const check = async (more) => {
    let output = '';
    const terminal = {
      stdout: { write: (text) => (output += text) },
      env: cleanEnvironment({ ...env, ...more }),
    };
    await runAssistant(['doctor', '--json'], terminal, new AbortController().signal);
    const { status, detail } = JSON.parse(output).checks.find(
      ({ name, status }) => name === 'sign-in' || status === 'error',
    );
    return `${status}: ${detail}`;
  };
  expect(await check({})).toMatch(new RegExp(`^ok: .*redirect address ${url}/ `));
  expect(await check({ OAUTH_CLIENT_ID: '' })).toMatch(/^warning: .*no button/);
  expect(await check({ OAUTH_ISSUER: '' })).toMatch(/^warning: .*without OAUTH_ISSUER/);
  expect(await check({ MCP_PUBLIC_URL: `${url}/{server}/mcp` })).toMatch(/^warning: .*root of a host/);
  expect(await check({ MCP_PUBLIC_URL: '' })).toMatch(/^error: .*MCP_PUBLIC_URL/);
  await provider.close();
  expect(await check({})).toMatch(/^error: /);
});
