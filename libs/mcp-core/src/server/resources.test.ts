import { PassThrough } from 'node:stream';
import { LOCAL_USER } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import { connectTo, openServer } from '@quarterdeck/contract-suite';
import { expect, it, onTestFinished } from 'vitest';
import * as z from 'zod';
import { sampleServer } from '../../test/sample-server.js';
import { followInTerminal } from '../cli/follow.js';
import { startHttpServer } from '../http/server.js';
import { serveOverStdio } from '../protocol/stdio.js';
import { READS } from '../tools/define-tool.js';
import { ok } from '../tools/outcome.js';

const uri = 'notes://pads/a%20b';

function open(env = {}) {
  const lines = ['first'];
  const readPad = {
    name: 'read_pad',
    title: 'Read a pad',
    description: 'Its lines.',
    input: z.object({ name: z.string(), cursor: z.string().default('0'), offset: z.int().optional() }),
    output: z.object({ lines: z.array(z.string()), cursor: z.string() }),
    annotations: READS,
    cli: { render: (data) => data.lines.join('\n') },
    async handler({ name, cursor }) {
      if (name !== 'a b') throw new AppError('not_found', 'No such pad.', { hint: 'Try a b.' });
      return ok('Read.', { lines: lines.slice(Number(cursor)), cursor: String(lines.length) });
    },
  };
  const pad = {
    uri: 'notes://pads/{name}',
    name: 'pad',
    description: 'A pad.',
    tool: 'read_pad',
    instances: async () => [{ name: 'a b' }],
  };
  const definition = {
    ...sampleServer,
    tools: [readPad],
    resources: [pad],
    createServices: () => ({}),
    closeServices: undefined,
  };
  const { runtime, close } = openServer(definition, env);
  onTestFinished(close);
  return { runtime, lines };
}

it.each(['1.x', '2.x'])('lists, reads, completes and notifies the %s client', async (generation) => {
  const { runtime, lines } = open();
  const server = await startHttpServer(runtime, {
    host: '127.0.0.1',
    port: 0,
    authenticate: () => LOCAL_USER,
  });
  const { client, close } = await connectTo(server.url, {
    client: generation,
    headers: { authorization: 'Bearer any' },
  });
  onTestFinished(() => server.close(0).then(close));
  expect((await client.listResources()).resources).toMatchObject([{ uri, name: 'pad a b' }]);
  const [{ uriTemplate }] = (await client.listResourceTemplates()).resourceTemplates;
  const asked = { ref: { type: 'ref/resource', uri: uriTemplate }, argument: { name: 'name', value: 'A' } };
  expect((await client.complete(asked)).completion.values).toEqual(['a b']);
  expect((await client.readResource({ uri })).contents[0].text).toContain('first');
  await expect(client.readResource({ uri: 'notes://pads/c' })).rejects.toThrow('No such pad. Try a b.');
  await expect(client.readResource({ uri: 'notes://else' })).rejects.toThrow('notes://pads/{name}');

  const updated = [];
  client.fallbackNotificationHandler = async ({ params }) => void (params.uri && updated.push(params.uri));
  await (generation === '1.x'
    ? client.subscribeResource({ uri })
    : client.listen({ resourceSubscriptions: [uri, 'notes://else'] }));
  lines.push('second');
  await expect.poll(() => updated).toEqual([uri]);
});

it('subscribes and unsubscribes over stdio', async () => {
  const { runtime, lines } = open();
  const [stdin, sent] = [new PassThrough(), []];
  const serving = serveOverStdio(
    runtime,
    { stdin, stdout: { write: (line) => sent.push(JSON.parse(line)) } },
    new AbortController().signal,
  );
  const ask = async (id, method, params) => {
    stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
    await expect.poll(() => sent.find((message) => message.id === id)).toHaveProperty('result');
  };
  await ask(1, 'initialize', {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  });
  await ask(2, 'resources/subscribe', { uri });
  lines.push('second');
  await expect
    .poll(() => sent.at(-1))
    .toMatchObject({ method: 'notifications/resources/updated', params: { uri } });
  await ask(3, 'resources/unsubscribe', { uri });
  stdin.end();
  await serving;
});

it('offers no resource whose tool is not chosen', () => {
  const { resources } = open({ MCP_TOOLS: 'another' }).runtime;
  expect(resources.templates(LOCAL_USER)).toEqual([]);
  expect(() => resources.read(uri, { principal: LOCAL_USER })).toThrow('no resource');
});

it('follows a cursor in a terminal until it is interrupted', async () => {
  const { runtime, lines } = open();
  const [interrupt, printed] = [new AbortController(), []];
  const sink = { write: (text) => printed.push(text) };
  const follow = (name) =>
    followInTerminal(
      runtime,
      { stdout: sink, stderr: sink, env: {} },
      { tool: 'read_pad', args: { name }, asJson: false, signal: interrupt.signal },
    );
  expect(await follow('c')).toBe(1);
  printed.length = 0;
  const following = follow('a b');
  await expect.poll(() => printed).toEqual(['first\n']);
  lines.push('second');
  await expect.poll(() => printed).toEqual(['first\n', 'second\n']);
  interrupt.abort();
  expect(await following).toBe(0);
});
