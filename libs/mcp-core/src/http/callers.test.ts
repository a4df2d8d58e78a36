import { acceptTokens, ON_BEHALF_META, onBehalfOf } from '@quarterdeck/auth';
import { TokenStore } from '@quarterdeck/auth/tokens';
import { connectTo, openServer } from '@quarterdeck/contract-suite';
import { startCollector } from '@quarterdeck/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import * as z from 'zod';
import { sampleServer, TOKEN } from '../../test/sample-server.js';
import { READS } from '../tools/define-tool.js';
import { ok } from '../tools/outcome.js';
import { startHttpServer } from './server.js';

const uri = 'notes://mine';

/** A server with a pad for each owner. */
async function open(env = {}) {
  const pads = {};
  const readPad = {
    name: 'read_pad',
    title: 'Read',
    description: 'Reads.',
    input: z.object({}),
    output: z.object({ text: z.string() }),
    annotations: READS,
    handler: async (_, { principal: { owner } }) =>
      ok('Read.', { text: pads[owner] ?? `empty for ${owner}` }),
  };
  const resources = [{ uri, name: 'pad', description: 'A pad.', tool: 'read_pad' }];
  const definition = { ...sampleServer, tools: [...sampleServer.tools, readPad], resources };
  const { runtime, logs } = openServer(definition, { ...TOKEN, ...env });
  const store = await TokenStore.open(runtime.context.settings);
  const authenticate = acceptTokens(runtime.context, 'the-shared-token');
  const server = await startHttpServer(runtime, { host: '127.0.0.1', port: 0, authenticate });
  onTestFinished(() => server.close(0).then(() => store.close()));
  const connect = async (token, client = '1.x') => {
    const session = await connectTo(server.url, { client, headers: { authorization: `Bearer ${token}` } });
    onTestFinished(session.close);
    return session;
  };
  const tokenOf = async (name, scope = 'read') =>
    (await store.create({ name, owner: name, scopes: [scope], expires_at: null })).token;
  return { url: server.url, pads, logs, store, connect, tokenOf };
}

async function listen({ client }, generation) {
  const heard = [];
  client.fallbackNotificationHandler = async ({ method }) =>
    void (method.endsWith('updated') && heard.push(method));
  if (generation === '1.x') await client.subscribeResource({ uri });
  else await client.listen({ resourceSubscriptions: [uri] });
  return heard;
}

describe.each(['1.x', '2.x'])('the %s client', (generation) => {
  it("hears nothing of another's changes", async () => {
    const { pads, connect, tokenOf } = await open();
    const [alice, bob] = await Promise.all(
      ['alice', 'bob'].map(async (name) =>
        listen(await connect(await tokenOf(name), generation), generation),
      ),
    );
    for (const count of [1, 2]) {
      pads.alice = `change ${count}`;
      await expect.poll(() => alice).toHaveLength(count);
    }
    expect(bob).toEqual([]);
  });

  it('is told why a waiting call ends when its token is revoked', async () => {
    const { store, connect, tokenOf } = await open();
    const { call } = await connect(await tokenOf('alice'), generation);
    let revoked;
    const onprogress = () => void (revoked ??= store.revoke('alice'));
    expect((await call('wait', { timeout_seconds: 50 }, { onprogress })).error).toMatchObject({
      code: 'authentication',
      message: 'This token has been revoked.',
    });
  });

  it("has its user's rights where it is a service", async () => {
    const { connect, tokenOf, logs } = await open();
    const _meta = { [ON_BEHALF_META]: onBehalfOf({ name: 'bob', owner: 'bob', scopes: ['read'] }) };
    const { client } = await connect('the-shared-token', generation);
    expect(client.getServerCapabilities().experimental).toHaveProperty([ON_BEHALF_META]);
    expect((await client.readResource({ uri, _meta })).contents[0].text).toContain('empty for bob');
    expect((await client.listTools({ _meta })).tools.map(({ name }) => name)).not.toContain('restart');
    const refused = await client.callTool({ name: 'restart', arguments: { names: [] }, _meta });
    expect(refused.structuredContent.error.code).toBe('forbidden');
    await expect.poll(() => logs.join()).toContain('"caller":"bob","via":"shared-token","tool":"restart"');

    const alice = await connect(await tokenOf('alice', 'write'), generation);
    await expect(alice.client.readResource({ uri, _meta })).rejects.toThrow('may not call on behalf');
  });

  it('continues its trace, in a span without arguments', async () => {
    const { env, spans, requests, close } = await startCollector();
    onTestFinished(close);
    const { client } = await (await open(env)).connect('the-shared-token', generation);
    const _meta = { traceparent: `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01` };
    await expect(client.callTool({ name: 'private words', _meta })).rejects.toThrow();
    await client.callTool({ name: 'echo', arguments: { text: 'private words' }, _meta });
    await client.callTool({ name: 'echo', arguments: { 'private words': 1 } });
    await expect
      .poll(() => spans)
      .toMatchObject([
        { name: 'tools/call echo', traceId: 'a'.repeat(32), parentSpanId: 'b'.repeat(16) },
        { attributes: { 'error.type': 'tool_error', 'enduser.id': 'shared-token' } },
      ]);
    expect(requests.map(({ body }) => body).join()).not.toMatch(/private|the-shared-token/);
  });
});

it('ends both kinds of stream when their token is revoked', async () => {
  const { url, store, tokenOf } = await open();
  const headers = {
    authorization: `Bearer ${await tokenOf('alice')}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  };
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const method = 'subscriptions/listen';
  const streams = await Promise.all([
    fetch(url, { headers: { ...headers, 'mcp-session-id': 'a' } }),
    fetch(url, {
      method: 'POST',
      headers: { ...headers, 'mcp-protocol-version': '2026-07-28', 'mcp-method': method },
      body: JSON.stringify({
        jsonrpc: '2.0',
        id: 1,
        method,
        params: { _meta, notifications: { resourceSubscriptions: [uri] } },
      }),
    }),
  ]);
  expect(streams.map(({ status }) => status)).toEqual([200, 200]);
  await store.revoke('alice');
  await Promise.all(streams.map((stream) => expect(stream.text()).rejects.toThrow('terminated')));
});
