import { LOCAL_USER } from '@quarterdeck/auth';
import { openServer } from '@quarterdeck/contract-suite';
import { expect, it } from 'vitest';
import { sampleServer, startCli, TOKEN } from '../../test/sample-server.js';
import { Runtime } from './runtime.js';

const open = (env = {}) => openServer(sampleServer, { ...TOKEN, ...env });

it('starts without its settings, and says how to get them', async () => {
  const { call, runtime } = openServer(sampleServer);
  expect(runtime.catalogue.list(LOCAL_USER)).toHaveLength(5);
  expect((await call('echo')).error).toMatchObject({
    code: 'not_configured',
    hint: expect.stringContaining('nx secrets sample'),
  });
});

it('logs its own faults and shows the caller only a request id', async () => {
  const { call, logs, close } = open();
  const answer = await call('crash', {}, { headers: { 'x-request-id': 'r-1' } });
  await close();
  expect(answer.error).toMatchObject({ code: 'internal', hint: expect.stringContaining('r-1') });
  expect(answer.text).not.toContain('/srv');
  expect(JSON.parse(logs[0])).toMatchObject({ request_id: 'r-1', error: { message: 'at /srv/inner.js' } });
});

it('shares the log and the secrets of a program that embeds it', async () => {
  const { runtime: host, logs } = open();
  const embedded = new Runtime(sampleServer, host.context);
  host.context.redactor.add('learnt-by-the-host');
  expect(
    (await embedded.call('echo', { 'learnt-by-the-host': 1 }, { principal: LOCAL_USER })).text,
  ).toContain('[redacted]');
  await embedded.call('crash', {}, { principal: LOCAL_USER });
  await embedded.close();
  expect(logs.join()).toContain('tool crashed');
});

it('answers for a handler that never does', async () => {
  expect((await open().call('hang')).error).toMatchObject({ code: 'timeout', retryable: true });
});

it('makes a wait that runs out a warning', async () => {
  expect(await open().call('wait', { timeout_seconds: '0.01' })).toMatchObject({
    success: true,
    text: 'Warning: Call again.',
  });
});

it('finishes and audits a two-step change that was cancelled, before it closes', async () => {
  const { call, runtime, logs, close } = open();
  const { steps } = await runtime.services();
  const controller = new AbortController();
  const pending = call('restart', { names: ['password=hunter22'] }, { signal: controller.signal });
  await new Promise(setImmediate);
  controller.abort();
  expect((await pending).error).toMatchObject({
    retryable: false,
    hint: expect.stringContaining('may still complete'),
  });
  await close();
  expect(steps).toEqual(['stopped', 'started']);
  expect(JSON.parse(logs[0])).toMatchObject({
    msg: 'audit',
    status: 'ok',
    arguments: { names: ['password=[redacted]'] },
  });
  expect((await call('echo')).error?.code).toBe('unavailable');
});

it('fails an action on several targets if one failed, and keeps the rows', async () => {
  const answer = await open().call('restart', { names: ['a', 'stuck'] });
  expect(answer).toMatchObject({
    message: 'Restarted 1 of 2 jobs. Failed: stuck.',
    error: { code: 'conflict' },
    data: { results: [{ success: true }, { success: false }] },
  });
});

it('lets read-only mode outrank the choice of tools', async () => {
  const { call, runtime } = open({ MCP_READ_ONLY: 'yes', MCP_TOOLS: 'Echo, restart, of_another_server' });
  expect(runtime.catalogue.list(LOCAL_USER).map(({ name }) => name)).toEqual(['echo']);
  expect((await call('restart', { names: [] })).message).toContain('read-only');
  expect((await call('crash')).error?.hint).toContain('--tools');
});

it('says how to turn on a tool that is off', async () => {
  expect((await open().call('risky')).error).toMatchObject({ code: 'not_configured', hint: 'Set RISKY.' });
});

it("lists and runs only what the caller's scopes allow, and audits the refusal", async () => {
  const { call, runtime, logs, close } = open();
  const principal = { name: 'reader', scopes: ['sample:read'] };
  expect(runtime.catalogue.list(principal).map(({ name }) => name)).not.toContain('restart');
  expect((await call('echo', {}, { principal })).status).toBe('ok');
  expect((await call('restart', { unknown: 1 }, { principal })).error?.code).toBe('forbidden');
  expect((await call('echo', {}, { principal: { name: 'other', scopes: ['todo:write'] } })).error?.code).toBe(
    'forbidden',
  );
  await close();
  expect(logs.map((line) => JSON.parse(line))).toMatchObject([
    { msg: 'audit', caller: 'reader', code: 'forbidden' },
  ]);
});

it("masks its secrets in users' text, and nothing that only looks like one", async () => {
  const text = 'ftp://me:hunter2@files.test/ password=abc';
  expect((await open().call('echo', { text: `${text} sample-secret` })).data?.text).toBe(
    `${text} [redacted]`,
  );
});

it.each([[['--tools', '']], [['--tools', ',']], [['--tools', ' ', '--manifest']]])(
  'refuses %j',
  async (argv) => {
    expect(await startCli(argv).ended).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('names no tool'),
    });
  },
);
