import fs from 'node:fs';
import {
  cleanEnvironment,
  freePort,
  runBin,
  startBin,
  startScriptedModel,
  temporaryFolder,
} from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { runAssistant } from '../src/cli.js';
import { calling, clientOf, TOKEN } from './assistant.js';

/** Notes every connection, and lets none leave this machine. */
const watcher = (file) => `
const net = require('node:net');
const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  const { host, port } = [args].flat(2)[0];
  require('node:fs').appendFileSync(${JSON.stringify(file)}, host + ':' + port + '\\n');
  if (host !== '127.0.0.1') throw new Error('Blocked by the test.');
  return connect.apply(this, args);
};`;

test('in production, with an OpenAI key at hand, the bundle connects to the model and nothing else', async () => {
  const model = await startScriptedModel(calling(['list_todos', {}]));
  onTestFinished(model.close);
  const folder = temporaryFolder();
  fs.writeFileSync(`${folder}/watch.cjs`, watcher(`${folder}/connections`));
  const bin = startBin('quarterdeck-assistant', ['--port', '0'], {
    ...model.env,
    MCP_AUTH_TOKEN: TOKEN,
    MCP_SERVER_TIMEOUT: '30',
    NODE_ENV: 'production',
    NODE_OPTIONS: `--require ${folder}/watch.cjs`,
    OPENAI_API_KEY: 'openai-dummy',
    OPENAI_ORG_ID: 'openai-dummy',
    LOG_LEVEL: 'debug',
  });
  onTestFinished(() => bin.stop());
  const { url } = await bin.logLine('listening');
  expect((await clientOf(url).chat('Private words')).done.success).toBe(true);
  // The SDK exports traces every five seconds, and again as the process ends.
  await new Promise((resolve) => setTimeout(resolve, 5500));
  expect(await bin.stop()).toBe(0);

  expect(new Set(fs.readFileSync(`${folder}/connections`, 'utf8').trim().split('\n'))).toEqual(
    new Set([new URL(model.url).host]),
  );
  expect(JSON.stringify(model.requests.map(({ headers }) => headers))).not.toContain('openai-dummy');
  const [, code] = /^Open http:\S+#code=(\S+)\n$/.exec(bin.output.stdout);
  for (const secret of [code, TOKEN, model.env.GEMINI_API_KEY, 'Private words'])
    expect(bin.output.stderr).not.toContain(secret);
});

test.each([
  [['--host', '0.0.0.0', '--no-auth'], {}, 'loopback only'],
  [[], { REQUEST_TIMEOUT: 'soon' }, 'REQUEST_TIMEOUT must be'],
  [[], { ASSISTANT_MCP_SERVERS: 'nowhere' }, 'ASSISTANT_MCP_SERVERS must be'],
  [[], { ASSISTANT_CORS_ORIGINS: '*' }, 'ASSISTANT_CORS_ORIGINS must be'],
])('refuses to start with %j %j', async (args, env, words) => {
  expect(await runBin('quarterdeck-assistant', ['--port', '0', ...args], env)).toMatchObject({
    stdout: '',
    stderr: expect.stringContaining(words),
  });
});

test('the manifest has the defaults', async () => {
  let output = '';
  await runAssistant(
    ['--manifest'],
    { stdout: { write: (text) => (output += text) }, env: { QUARTERDECK_DOTENV: '/dev/null' } },
    AbortSignal.abort(),
  );
  expect(
    Object.fromEntries(JSON.parse(output).settings.map((spec) => [spec.name, spec.default])),
  ).toMatchObject({
    APP_HOST: '127.0.0.1',
    REQUEST_TIMEOUT: '30',
    CIRCUIT_BREAKER_MCP_RECOVERY_TIMEOUT: '30',
    CIRCUIT_BREAKER_GEMINI_RECOVERY_TIMEOUT: '60',
  });
});

test('doctor tries the database, and shows no password', async () => {
  const examine = async (more) => {
    let output = '';
    const terminal = { stdout: { write: (text) => (output += text) }, env: cleanEnvironment(more) };
    const status = await runAssistant(['doctor', '--json'], terminal, new AbortController().signal);
    expect(output).not.toContain('hunter2');
    return [status, JSON.parse(output).checks.map(({ name, status }) => `${name} ${status}`)];
  };
  expect(await examine({ GEMINI_API_KEY: 'dummy' })).toEqual([
    0,
    ['settings ok', 'database ok', 'rules ok', 'page ok', 'model ok'],
  ]);
  const ASSISTANT_DATABASE_URL = `postgres://me:hunter2@127.0.0.1:${await freePort()}/chats`;
  expect(await examine({ ASSISTANT_DATABASE_URL })).toEqual([
    1,
    ['settings ok', 'database error', 'rules ok', 'page ok', 'model warning'],
  ]);
});
