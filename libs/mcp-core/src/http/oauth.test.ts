import * as current from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { freePort, startOAuthProvider } from '@quarterdeck/testing';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { startCli, TOKEN } from '../../test/sample-server.js';

const CALLBACK = 'http://127.0.0.1:9/callback';
const metadata = {
  redirect_uris: [CALLBACK],
  token_endpoint_auth_method: 'none',
  grant_types: ['authorization_code'],
};
const writers = new Set(['alice']);
let provider;
let server;
let url;

beforeAll(async () => {
  provider = await startOAuthProvider({
    clients: [{ client_id: 'known', ...metadata }],
    mayHave: (user, scope) => scope === 'sample:read' || writers.has(user),
  });
  const port = await freePort();
  url = `http://127.0.0.1:${port}/mcp`;
  server = startCli(['--http', '--port', String(port)], {
    ...TOKEN,
    OAUTH_ISSUER: provider.issuer,
    MCP_PUBLIC_URL: url,
  });
  await vi.waitUntil(() => server.output.stderr.includes('listening'), 30_000);
});
afterAll(() => Promise.all([server.stop(), provider.close()]));

/** A client that knows only the server's address, and a user who agrees to whatever it asks for. */
function clientOf(generation, user, information?) {
  const kept = { information };
  const authProvider = {
    redirectUrl: CALLBACK,
    clientMetadata: metadata,
    clientInformation: () => kept.information,
    saveClientInformation: (value) => void (kept.information = value),
    tokens: () => kept.tokens,
    saveTokens: (value) => void (kept.tokens = value),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (value) => void (kept.verifier = value),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (value) => void (kept.discovery = value),
    redirectToAuthorization: async (address) => void (kept.callback = await provider.signIn(address, user)),
  };
  let transport;
  return {
    async connect() {
      const identity = { name: 'test', version: '1' };
      const isOld = generation === '1.x';
      const client = isOld
        ? new ClientV1(identity)
        : new current.Client(identity, { versionNegotiation: { mode: { pin: '2026-07-28' } } });
      transport = new (isOld ? HttpV1 : current.StreamableHTTPClientTransport)(new URL(url), {
        authProvider,
      });
      await client.connect(transport);
      onTestFinished(() => client.close());
      return client;
    },
    finish() {
      const query = kept.callback.searchParams;
      return transport.finishAuth(generation === '1.x' ? query.get('code') : query);
    },
  };
}

async function signedIn(...args) {
  const flow = clientOf(...args);
  await expect(flow.connect()).rejects.toThrow();
  await flow.finish();
  return { ...flow, client: await flow.connect() };
}

const restart = { name: 'restart', arguments: { names: ['a'] } };

describe.each(['1.x', '2.x'])('the %s client', (generation) => {
  it('finds the provider, registers, signs in and calls', async () => {
    const { client } = await signedIn(generation, 'alice');
    expect((await client.callTool(restart)).structuredContent.status).toBe('ok');
    await expect
      .poll(() => server.output.stderr)
      .toContain('"caller":"oauth:alice","tool":"restart","status":"ok"');
  });

  it('is challenged for a scope that it lacks, and steps up', async () => {
    const user = `reader-${generation}`;
    const { client, finish } = await signedIn(generation, user, { client_id: 'known' });
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
      'echo',
      'crash',
      'hang',
      'wait',
    ]);
    writers.add(user);
    await expect(client.callTool(restart)).rejects.toThrow();
    await expect
      .poll(() => server.output.stderr)
      .toContain(`"caller":"oauth:${user}","tool":"restart","status":"error"`);
    await finish();
    expect((await client.callTool(restart)).structuredContent.status).toBe('ok');
  });
});

it.each(['', '/mcp'])('describes itself without a token, at the suffix "%s"', async (suffix) => {
  const response = await fetch(new URL(`/.well-known/oauth-protected-resource${suffix}`, url));
  expect(await response.json()).toEqual({
    resource: url,
    authorization_servers: [provider.issuer],
    scopes_supported: ['sample:read', 'sample:write'],
    bearer_methods_supported: ['header'],
  });
});

it.each([
  [401, 'invalid_token', () => ({ aud: 'https://other.test/mcp', scope: 'admin' })],
  [403, 'insufficient_scope', () => ({ aud: url, scope: 'todo:write' })],
])('answers %i with %s', async (status, error, claims) => {
  const token = await provider.mint({ sub: 'a', ...claims() });
  const response = await fetch(url, {
    method: 'POST',
    body: '{}',
    headers: { authorization: `Bearer ${token}` },
  });
  expect([response.status, response.headers.get('www-authenticate')]).toEqual([
    status,
    expect.stringContaining(`error="${error}", scope="sample:read sample:write", resource_metadata=`),
  ]);
});
