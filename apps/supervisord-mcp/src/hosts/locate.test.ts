import fs from 'node:fs';
import { Settings } from '@quarterdeck/base';
import { withCommonSettings } from '@quarterdeck/mcp-core';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';
import { expect, it } from 'vitest';
import { server } from '../server.js';
import { locateDaemon } from './locate.js';

const file = `${temporaryFolder()}/supervisord.conf`;
fs.writeFileSync(file, '[supervisorctl]\nserverurl=http://a.test:1\nusername=ops\npassword=from-file');
const settings = (env = {}, flags = {}) =>
  new Settings({
    program: 'supervisord-mcp',
    specs: withCommonSettings(server.settings),
    env: cleanEnvironment(env),
    flags,
  });

it('tells configured, found and default apart', () => {
  expect(server.describeBackend(settings({ SUPERVISORD_CONFIG: file }))).toEqual({
    origin: 'configured',
    address: 'http://a.test:1/RPC2',
  });
  expect(locateDaemon(settings(), [file])).toMatchObject({
    origin: 'found',
    endpoint: { password: 'from-file' },
  });
  expect(locateDaemon(settings(), [])).toMatchObject({
    origin: 'default',
    endpoint: { address: 'http://localhost:9001/RPC2' },
  });
});

it("sends a file's password only to the file's address", () => {
  const passwordFor = (url) =>
    locateDaemon(settings({ SUPERVISORD_URL: url, SUPERVISORD_CONFIG: file })).endpoint.password;
  expect([passwordFor('http://a.test:1'), passwordFor('http://b.test:1')]).toEqual(['from-file', undefined]);
});

it('lets -c outrank an address in the environment', () => {
  expect(
    locateDaemon(settings({ SUPERVISORD_URL: 'http://b.test' }, { SUPERVISORD_CONFIG: file })).source,
  ).toBe(file);
});

it('gives the sections to add to a file without a listener', () => {
  fs.writeFileSync(`${file}.bare`, '[supervisord]\nnodaemon=true');
  expect(locateDaemon(settings(), [`${file}.bare`]).unavailableHint).toContain('Add [unix_http_server]');
  expect(() => locateDaemon(settings({ SUPERVISORD_CONFIG: `${file}.bare` }))).toThrow(
    expect.objectContaining({
      hint: expect.stringMatching(/\[unix_http_server\] with file=.*\[rpcinterface:supervisor\]/),
    }),
  );
});

it('refuses an address without a scheme', () => {
  expect(() => locateDaemon(settings({ SUPERVISORD_URL: 'b.test:1' }))).toThrow(/unix:\/\//);
});
