import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { cleanEnvironment } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { startCoordinator } from '../test/coordinator.js';
import { newHome } from '../test/home.js';
import { OrchestratorServer } from './library.js';

async function embed(options = {}) {
  const coordinator = await startCoordinator();
  const facade = new OrchestratorServer({
    coordinatorUrl: coordinator.url,
    env: cleanEnvironment(),
    log: { write() {} },
    ...options,
  });
  onTestFinished(() => facade.stop().then(coordinator.close));
  const connect = async (headers = {}) => {
    const client = new Client({ name: 'test', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${facade.token}`, ...headers } };
    await client.connect(new StreamableHTTPClientTransport(new URL(facade.url), { requestInit }));
    onTestFinished(() => client.close());
    return async (args) =>
      (await client.callTool({ name: 'start_agent_session', arguments: args })).structuredContent;
  };
  return { coordinator, facade, connect };
}

test('listens once on a free loopback port, wants its token, and can start again', async () => {
  const { facade } = await embed();
  expect(() => facade.url).toThrow('start()');
  const [port, again] = await Promise.all([facade.start(), facade.start()]);
  const { url } = facade;
  expect([again, url]).toEqual([port, `http://127.0.0.1:${port}/mcp`]);
  expect((await fetch(url, { method: 'POST', headers: { authorization: 'Bearer wrong' } })).status).toBe(401);
  await facade.stop();
  await expect(fetch(url)).rejects.toThrow();
  expect(await facade.start()).toBeGreaterThan(0);
});

test('serves the tools for worktrees, but not trust', async () => {
  const { facade } = await embed();
  await facade.start();
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${facade.token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(facade.url), { requestInit }));
  onTestFinished(() => client.close());
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names.filter((name) => /changes|merge|publish|discard|trust/.test(name)).sort()).toEqual([
    'discard_agent_sessions',
    'get_agent_session_changes',
    'merge_agent_sessions',
    'publish_agent_session',
  ]);
});

test('a port in use fails the start, and a later one works', async () => {
  const first = (await embed()).facade;
  const port = await first.start();
  const { facade } = await embed({ port });
  await expect(facade.start()).rejects.toThrow(String(port));
  await first.stop();
  expect(await facade.start()).toBe(port);
});

test('context never crosses between concurrent calls', async () => {
  const { coordinator, facade, connect } = await embed();
  await facade.start();
  const parents = Array.from({ length: 12 }, () => coordinator.add('running'));
  const starts = await Promise.all(
    parents.map((id) =>
      connect({ 'X-Agent-Session-Id': id, 'X-Additional-Demands': JSON.stringify({ hostname: id }) }),
    ),
  );
  await Promise.all(
    starts.map((start, index) =>
      start({ prompt: parents[index], agent_name: 'reviewer', mode: 'async_callback' }),
    ),
  );
  expect(
    coordinator.bodies
      .map((body) => [body.parameters.prompt, body.parent_session_id, body.additional_demands.hostname])
      .sort(),
  ).toEqual(parents.map((id) => [id, id, id]).sort());
});

test('stop lets a call under way finish', async () => {
  const { coordinator, facade, connect } = await embed();
  await facade.start();
  const reply = (await connect())({ prompt: 'Work' });
  await expect.poll(() => coordinator.runs.size).toBe(1);
  const stopped = facade.stop();
  setTimeout(() => coordinator.complete(coordinator.bodies[0].session_id, 'Done'), 200);
  expect((await reply).data.result_text).toBe('Done');
  await stopped;
});

test("it reaches a coordinator on this machine with the home folder's token, and masks its own", async () => {
  const home = newHome();
  const { url } = await home.begin(['coordinator', '--port', '0']).logLine('listening');
  let logged = '';
  const log = { write: (text) => (logged += text) };
  const { facade, connect } = await embed({ coordinatorUrl: url, env: home.env, log });
  await facade.start();
  const reply = await (await connect())({ prompt: `Mind ${facade.token}`, mode: 'async_poll' });
  expect(reply.status).toBe('ok');
  expect(logged).toContain('Mind ');
  expect(logged).not.toContain(facade.token);
});

test('a token that the program gives also opens a coordinator that shares it', async () => {
  const home = newHome();
  const token = 'one-token-for-both';
  const { url } = await home
    .begin(['coordinator', '--port', '0'], { MCP_AUTH_TOKEN: token })
    .logLine('listening');
  const { facade, connect } = await embed({ coordinatorUrl: url, env: home.env, token });
  await facade.start();
  expect((await (await connect())({ prompt: 'Go', mode: 'async_poll' })).status).toBe('ok');
});
