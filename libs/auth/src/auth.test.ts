import fs from 'node:fs';
import path from 'node:path';
import { createContext, Settings } from '@quarterdeck/base';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';
import { expect, it } from 'vitest';
import {
  agentPrincipal,
  ANONYMOUS,
  authenticationFor,
  hasScope,
  identify,
  loadToken,
  missingScope,
  TOKEN_HOLDER,
} from './index.js';

const settingsFrom = (env = {}) => new Settings({ program: 'p', env: cleanEnvironment(env) });
const contextOf = (env = {}) => createContext(settingsFrom(env), { write() {} });

it('generates one private token and keeps it', () => {
  const settings = settingsFrom();
  const file = path.join(settings.home, 'token');
  expect(loadToken(settings)).toBe(loadToken(settings));
  expect([settings.home, file].map((name) => fs.statSync(name).mode & 0o777)).toEqual([0o700, 0o600]);
  fs.writeFileSync(file, '\n');
  expect(() => loadToken(settings)).toThrow('it is empty');
  expect(loadToken(settingsFrom({ MCP_AUTH_TOKEN: 'mine' }))).toBe('mine');
});

it('knows the holder of the token, and nobody else', async () => {
  const context = contextOf({ MCP_AUTH_TOKEN: 'the-token-1' });
  const authenticate = authenticationFor(context, { host: '0.0.0.0', auth: true });
  expect(await identify(authenticate, 'the-token-1')).toBe(TOKEN_HOLDER);
  for (const token of [undefined, '', 'the-token-2'])
    await expect(identify(authenticate, token)).rejects.toMatchObject({ code: 'authentication' });
  expect(context.redactor.mask('the-token-1')).toBe('[redacted]');
});

it('lets everyone in on loopback only', async () => {
  const open = (host) => authenticationFor(contextOf(), { host, auth: false });
  expect(await identify(open('127.0.0.1'), undefined)).toBe(ANONYMOUS);
  expect(() => open('0.0.0.0')).toThrow('loopback only');
});

it('serves nothing over the network without its settings file', () => {
  const context = contextOf({ QUARTERDECK_DOTENV: '~/absent.env' });
  expect(() => authenticationFor(context, { host: '0.0.0.0', auth: true })).toThrow('cannot be read');
});

it('refuses a home folder of a newer format, and writes no token there', () => {
  const home = temporaryFolder();
  fs.writeFileSync(path.join(home, 'format-version'), '2');
  const context = contextOf({ QUARTERDECK_HOME: home });
  expect(() => authenticationFor(context, { host: '127.0.0.1', auth: true })).toThrow('a newer Quarterdeck');
  expect(fs.readdirSync(home)).toEqual(['format-version']);
});

it.each([
  ['admin', ['admin', 'runner', 'todo:read', 'todo:write', 'orchestrator:read']],
  ['write', ['todo:read', 'todo:write', 'orchestrator:read']],
  ['read', ['todo:read', 'orchestrator:read']],
  ['todo:write', ['todo:read', 'todo:write']],
  ['todo:read', ['todo:read']],
  ['runner', ['runner']],
])('the scope %s covers %j', (scope, covered) => {
  const all = ['admin', 'runner', 'todo:read', 'todo:write', 'orchestrator:read'];
  expect(all.filter((wanted) => hasScope({ name: 'p', scopes: [scope] }, wanted))).toEqual(covered);
});

it('lets an agent use the orchestrator alone', () => {
  const agent = agentPrincipal('ses_1', 'token');
  expect(missingScope(agent, 'orchestrator:write')).toBeUndefined();
  expect(missingScope(agent, 'runner')).toMatchObject({
    code: 'forbidden',
    message: 'session:ses_1 lacks the scope runner.',
  });
});

it('names a token file that is a folder', () => {
  const settings = settingsFrom();
  fs.mkdirSync(path.join(settings.home, 'token'), { recursive: true });
  expect(() => loadToken(settings)).toThrow('cannot be used: EISDIR');
});
