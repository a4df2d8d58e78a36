import http from 'node:http';
import { parseJson } from '@quarterdeck/base';
import { expect, it } from 'vitest';
import { connectTo } from '../clients.js';
import { connectForTest, type ContractSubject, manifestOf } from './subject.js';
import { openBackend, stallingBackend } from './tools.js';

const OVERSIZED = JSON.stringify({
  jsonrpc: '2.0',
  id: 'big',
  method: 'tools/call',
  params: { name: 'x'.repeat(4 * 1024 * 1024) },
});
const LIST = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' });

/** Node's `fetch` will not send a foreign Host. */
function send(
  url: string | URL,
  headers: Record<string, string>,
  body?: string,
): Promise<{ status?: number; text: string }> {
  const common = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  return new Promise((resolve, reject) => {
    const options = { method: body === undefined ? 'GET' : 'POST', headers: { ...common, ...headers } };
    http
      .request(url, options, (response) => {
        let text = '';
        response.on('data', (chunk: Buffer) => (text += chunk.toString()));
        response.on('end', () => resolve({ status: response.statusCode, text }));
      })
      .on('error', reject)
      .end(body);
  });
}

export function stdioContract(subject: ContractSubject): void {
  const { bin, stalledEnv } = subject;

  it('outlives malformed and oversized messages, and exits when stdin closes, despite a stalled backend', async () => {
    const { address, sockets } = await stallingBackend();
    const [{ probe }, { server, client, call }] = await Promise.all([
      manifestOf(subject),
      connectForTest(bin, { env: stalledEnv(address) }),
    ]);
    server.child.stdin.write(`{"jsonrpc":\n{"id":"odd"}\n${OVERSIZED}\n`);
    expect((await client.listTools()).tools).not.toEqual([]);
    expect(server.output.stdout.trim().split('\n').map(parseJson).slice(-4, -1)).toMatchObject([
      { error: { code: -32700 } },
      { id: 'odd', error: { code: -32600 } },
      { id: 'big', error: { code: -32600, message: expect.stringContaining('4 MB') as string } },
    ]);

    const pending = call(probe.tool, probe.arguments);
    await expect.poll(() => sockets.length).toBeGreaterThan(0);
    server.child.stdin.end();
    expect((await pending).message).toBe('The server is shutting down.');
    expect(await server.exited).toBe(0);
  });
}

export function httpContract(subject: ContractSubject): void {
  const { bin, stalledEnv } = subject;

  it('serves 100 clients at once without an error', async () => {
    const { env } = await openBackend(subject);
    const [{ probe }, { url = '', token }] = await Promise.all([
      manifestOf(subject),
      connectForTest(bin, { env, transport: 'http' }),
    ]);
    const headers = { authorization: `Bearer ${token}` };
    const sessions = await Promise.all(
      Array.from({ length: 100 }, (_, index) =>
        connectTo(url, { headers, client: index % 2 ? '1.x' : '2.x' }),
      ),
    );
    const answers = await Promise.all(sessions.map(({ call }) => call(probe.tool, probe.arguments)));
    await Promise.all(sessions.map(({ close }) => close()));
    expect(answers.flatMap(({ error }) => error ?? [])).toEqual([]);
  });

  it('wants its token, its own Host and Origin, and sound messages', async () => {
    const env = { ...stalledEnv((await stallingBackend()).address), MCP_ALLOWED_HOSTS: 'deck.example' };
    const { url = '', token } = await connectForTest(bin, { env, transport: 'http' });
    const authorized = { authorization: `Bearer ${token}` };
    const statusOf = async (...request: Parameters<typeof send>): Promise<unknown> =>
      (await send(...request)).status;
    expect({
      noToken: await statusOf(url, {}, LIST),
      wrongToken: await statusOf(url, { authorization: `Bearer ${token}x` }, LIST),
      foreignHost: await statusOf(url, { ...authorized, host: 'other.example' }, LIST),
      foreignOrigin: await statusOf(url, { ...authorized, origin: 'https://other.example' }, LIST),
      opaqueOrigin: await statusOf(url, { ...authorized, origin: 'null' }, LIST),
      malformed: await statusOf(url, authorized, '{"jsonrpc":'),
      oversized: await statusOf(url, authorized, OVERSIZED),
      allowedHost: await statusOf(
        url,
        { ...authorized, host: 'deck.example', origin: 'https://deck.example' },
        LIST,
      ),
      metricsWithoutToken: await statusOf(new URL('/metrics', url), {}),
      metrics: await statusOf(new URL('/metrics', url), authorized),
    }).toEqual({
      noToken: 401,
      wrongToken: 401,
      foreignHost: 403,
      foreignOrigin: 403,
      opaqueOrigin: 403,
      malformed: 400,
      oversized: 413,
      allowedHost: 200,
      metricsWithoutToken: 401,
      metrics: 200,
    });
    expect(await send(new URL('/health', url), {})).toEqual({ status: 200, text: '{"status":"ok"}' });
  });
}
