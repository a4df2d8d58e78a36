import fs from 'node:fs';
import { Deadline, pollUntil } from '@quarterdeck/base';
import { connectTo } from '@quarterdeck/contract-suite';
import { afterAll, expect, it } from 'vitest';
import { startCli, TOKEN } from '../../test/sample-server.js';

const server = startCli(['--http', '--port', '0', '-v'], TOKEN);
await pollUntil(async () => server.output.stderr, Boolean, { deadline: Deadline.in(30_000) });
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

const post = (body, extra = {}) =>
  fetch(url, {
    method: 'POST',
    body,
    headers: {
      ...headers,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...extra,
    },
  });
const LIST = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}';

it.each([
  ['no token', 401, -32600, () => post(LIST, { authorization: '' })],
  ['a foreign origin', 403, -32600, () => post(LIST, { origin: 'https://other.example' })],
  ['5 MB', 413, -32600, () => post(' '.repeat(5 << 20))],
  ['no JSON', 400, -32700, () => post('{')],
  ['an id 5,000 deep', 400, -32600, () => post(LIST.replace('1', '['.repeat(5000) + ']'.repeat(5000)))],
  ['a GET, which the SDK refuses', 405, -32600, () => fetch(url, { headers })],
])('refuses %s with a body that the 2026-07-28 schema allows', async (_, status, code, send) => {
  const response = await send();
  expect([response.status, await response.json()]).toEqual([
    status,
    { jsonrpc: '2.0', error: { code, message: expect.any(String) } },
  ]);
  expect((await post(LIST)).status).toBe(200);
});

it('audits a call under its caller', async () => {
  const { call, close } = await connectTo(url, { headers });
  await call('restart', { names: ['a'] });
  await close();
  await expect.poll(() => server.output.stderr).toMatch(/"caller":"shared-token","tool":"restart"/);
});
