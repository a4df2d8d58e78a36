import { Settings } from '@quarterdeck/base';
import { freePort, startOAuthProvider } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { checkOAuth, checkTracing } from './team.js';

const settingsWith = (env) => new Settings({ program: 'test', env, findDotenv: false });

test('what is off is not reported', async () => {
  expect([await checkOAuth(settingsWith({})), checkTracing(settingsWith({}))]).toEqual([[], []]);
});

test('the OAuth check asks the provider, and names the audience', async () => {
  const provider = await startOAuthProvider();
  onTestFinished(provider.close);
  const check = async (MCP_PUBLIC_URL, OAUTH_ISSUER = provider.issuer) =>
    (await checkOAuth(settingsWith({ OAUTH_ISSUER, MCP_PUBLIC_URL })))[0];
  expect(await check('https://example.com/{server}/mcp')).toMatchObject({
    status: 'ok',
    detail: expect.stringContaining('https://example.com/SERVER/mcp'),
  });
  expect((await check('https://example.com')).status).toBe('warning');
  expect(await check(undefined)).toMatchObject({
    status: 'error',
    detail: expect.stringContaining('MCP_PUBLIC_URL'),
  });
  expect((await check('https://example.com', `http://127.0.0.1:${await freePort()}`)).status).toBe('error');
});

test('the tracing check names the collector, and warns of a protocol that turns tracing off', () => {
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:4318' };
  expect(checkTracing(settingsWith(env))).toMatchObject([
    { status: 'ok', detail: expect.stringContaining(':4318') },
  ]);
  expect(checkTracing(settingsWith({ ...env, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }))).toMatchObject([
    { status: 'warning', detail: expect.stringContaining('http/protobuf') },
  ]);
});
