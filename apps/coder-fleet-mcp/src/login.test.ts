import fs from 'node:fs';
import path from 'node:path';
import { Settings } from '@quarterdeck/base';
import { startSimulator } from '@quarterdeck/coder-simulator';
import { openServer } from '@quarterdeck/contract-suite';
import { withCommonSettings } from '@quarterdeck/mcp-core';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { describeBackend, findLogin, StoredLogin } from './login.js';
import { server } from './server.js';

const url = 'https://coder.invalid';
const settingsOf = (env) =>
  new Settings({ program: server.name, specs: withCommonSettings(server.settings), env, findDotenv: false });
const loginWith = (env, platform) =>
  findLogin(settingsOf(env), { add() {} }, new StoredLogin(settingsOf(env), platform));

function store(files, folder = temporaryFolder()) {
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), content);
  return { CODER_CONFIG_DIR: folder };
}

async function signedIn(session) {
  const coder = await startSimulator();
  const env = store({ url: coder.url, session: session ?? coder.token });
  const { call, close } = openServer(server, env);
  onTestFinished(() => close().then(coder.close));
  return { coder, call, logIn: (files) => store(files, env.CODER_CONFIG_DIR) };
}

test.each([
  ['linux', {}, '/h/.config/coderv2'],
  ['linux', { XDG_CONFIG_HOME: '/x' }, '/x/coderv2'],
  ['darwin', { XDG_CONFIG_HOME: '/x' }, '/h/Library/Application Support/coderv2'],
  ['win32', { APPDATA: '/roaming' }, '/roaming/coderv2'],
  ['darwin', { CODER_CONFIG_DIR: '~/work' }, '/h/work'],
])('on %s with %o the folder is %s', (platform, env, folder) => {
  expect(new StoredLogin(settingsOf({ HOME: '/h', ...env }), platform).folder).toBe(folder);
});

test.each([
  (text) => text,
  (text) => `\ufeff ${text}\t\r\n\r\n`,
  (text) => Buffer.from(`\ufeff${text}\r\n`, 'utf16le'),
])('reads the files however they were saved (%#)', (save) => {
  const env = store({ url: save(`${url}/`), session: save('stored') });
  expect(loginWith(env)).toMatchObject({ url: new URL(url), token: 'stored' });
  expect(describeBackend(settingsOf(env))).toEqual({ address: url, origin: 'found' });
});

test('the stored token and address are used only as a pair', () => {
  const env = store({ url, session: 'stored' });
  expect(loginWith({ ...env, CODER_URL: 'https://CODER.invalid:443/' }).token).toBe('stored');
  for (const CODER_URL of ['https://other.invalid', 'http://coder.invalid', `${url}:8443`, `${url}/other`])
    expect(() => loginWith({ ...env, CODER_URL })).toThrow(`no login for ${CODER_URL}.`);
  expect(() => loginWith({ ...env, CODER_SESSION_TOKEN: 'mine' })).toThrow('CODER_URL is not set');
  expect(() => loginWith({ ...store({ session: 'stored' }), CODER_URL: url })).toThrow('no login');
  expect(loginWith({ ...env, CODER_URL: url, CODER_SESSION_TOKEN: 'mine' }).token).toBe('mine');
});

test('a token from before a login into the keyring is not used', () => {
  const env = store({ url, session: 'stored' });
  expect(loginWith(env, 'darwin').token).toBe('stored');
  fs.utimesSync(path.join(env.CODER_CONFIG_DIR, 'session'), 1, 1);
  expect(() => loginWith(env, 'darwin')).toThrow(
    expect.objectContaining({ hint: expect.stringContaining(`--use-keyring=false ${url}`) }),
  );
});

test('names the file that cannot be used', () => {
  expect(() => loginWith(store({ url: 'coder.invalid', session: 'a' }))).toThrow(/url cannot be used/);
  expect(() => loginWith(store({ url, session: 'a\nb' }))).toThrow(/session cannot be used/);
  expect(() => loginWith(store({ url: Buffer.from('https://zoë.invalid', 'latin1'), session: 'a' }))).toThrow(
    /url cannot be used: it is not UTF-8/,
  );
  const env = store({ url });
  fs.mkdirSync(path.join(env.CODER_CONFIG_DIR, 'session'));
  expect(() => loginWith(env)).toThrow('EISDIR');
  expect(() => describeBackend(settingsOf(store({})))).toThrow('holds no login');
});

test('an expired login says how to renew it, and the new token is used and masked', async () => {
  const { coder, call, logIn } = await signedIn('expired-token');
  coder.seedAgent({ name: 'fix', answer: `I saw ${coder.token}` });
  expect((await call('list_agents')).error).toMatchObject({
    code: 'authentication',
    hint: expect.stringMatching(new RegExp(`coder login .*${coder.url}`)),
  });
  logIn({ session: coder.token });
  const { text } = await call('get_agent_logs', { agent_name: 'fix' });
  expect(text).toContain('I saw');
  expect(text).not.toContain(coder.token);
});

test('the token of a later login elsewhere is not sent to the first deployment', async () => {
  const { coder, call, logIn } = await signedIn('expired-token');
  await call('list_agents');
  // The simulator would accept this token, so a refusal shows that it never arrived.
  logIn({ session: coder.token, url });
  expect((await call('list_agents')).error.code).toBe('authentication');
});
