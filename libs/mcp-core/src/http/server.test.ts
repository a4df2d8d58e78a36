import fs from 'node:fs';
import { connectTo } from '@quarterdeck/testing';
import { afterAll, expect, it } from 'vitest';
import { startCli, TOKEN } from '../../test/sample-server.js';
import { pollUntil } from '../waiting.js';
import { foreignRequestProblem } from './guards.js';

const server = startCli(['--http', '--port', '0', '-v'], TOKEN);
await pollUntil(async () => server.output.stderr, Boolean, { deadline: Date.now() + 30_000 });
const { url } = JSON.parse(server.output.stderr);
const headers = {
  authorization: `Bearer ${fs.readFileSync(`${server.env.QUARTERDECK_HOME}/token`, 'utf8').trim()}`,
};
afterAll(server.stop);

it.each(['1.x', '2.x'] as const)('keeps concurrent %s callers apart and reports progress', async (client) => {
  const sessions = await Promise.all(
    ['a', 'b'].map((name) => connectTo(url, { client, headers: { ...headers, 'x-caller': name } })),
  );
  const answers = await Promise.all(sessions.map(({ call }) => call('echo')));
  expect(answers.map(({ data }) => data?.caller)).toEqual(['a', 'b']);

  const seen: number[] = [];
  const controller = new AbortController();
  const waits = [
    sessions[0].call(
      'wait',
      { timeout_seconds: 30 },
      { signal: controller.signal, onprogress: ({ progress }) => seen.push(progress) },
    ),
    sessions[1].call('wait', { timeout_seconds: 0.3 }),
  ];
  await expect.poll(() => seen).toEqual([0, 1]);
  controller.abort();
  expect(await Promise.allSettled(waits)).toMatchObject([
    { status: 'rejected' },
    { value: { status: 'warning' } },
  ]);
  await expect(sessions[0].call('ehco')).rejects.toThrow('Nearest: echo');
  await Promise.all(sessions.map(({ close }) => close()));
});

it('counts calls, behind the token', async () => {
  const { call, close } = await connectTo(url, { headers });
  await call('crash');
  await close();
  expect((await fetch(new URL('/metrics', url))).status).toBe(401);
  expect(await (await fetch(new URL('/metrics', url), { headers })).text()).toContain(
    'mcp_tool_calls_total{tool="crash",status="error"} 1',
  );
  expect((await fetch(new URL('/other', url))).status).toBe(404);
});

it('explains a port that is taken', async () => {
  const second = await startCli(['--http', '--no-auth', '--port', new URL(url).port]).ended;
  expect(second).toMatchObject({ status: 1, stderr: expect.stringContaining('the port is in use') });
});

it.each([
  ['127.0.0.1', { host: '[::1]:80', origin: 'http://localhost:5173' }, true],
  ['127.0.0.1', { host: 'Deck.example:443' }, true],
  ['127.0.0.1', { host: 'localhost.other.example' }, false],
  ['127.0.0.1', { host: '192.0.2.1' }, false],
  ['127.0.0.1', {}, false],
  ['0.0.0.0', { host: '192.0.2.1:8000', origin: 'http://192.0.2.1:8000' }, true],
  ['0.0.0.0', { host: '192.0.2.1', origin: 'http://192.0.2.2' }, false],
])('bound to %s, judges %j', (host, request, isAllowed) => {
  expect(foreignRequestProblem(request, { host, allowedHosts: ['deck.example'] }) === undefined).toBe(
    isAllowed,
  );
});
