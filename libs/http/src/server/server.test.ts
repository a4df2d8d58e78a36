import { once } from 'node:events';
import http from 'node:http';
import { AppError } from '@quarterdeck/base';
import { expect, it, onTestFinished } from 'vitest';
import { createFetch } from '../client/fetch.js';
import { bearerToken, checkHostAndOrigin, errorResponse, readJsonBody } from '../index.js';
import { createRegistry, EventStream, listen, MAX_UNREAD_BYTES, metricsResponse } from './index.js';

async function serve(handle) {
  const listener = await listen((_, env) => handle(env), { host: '127.0.0.1', port: 0 });
  onTestFinished(() => listener.close(undefined, 0));
  return listener;
}

it.each([
  ['127.0.0.1', { host: '[::1]:80', origin: 'http://localhost:5173' }, true],
  ['127.0.0.1', { host: 'Deck.example:443' }, true],
  ['127.0.0.1', { host: 'localhost.other.example' }, false],
  ['127.0.0.1', { host: '192.0.2.1' }, false],
  ['127.0.0.1', {}, false],
  ['0.0.0.0', { host: '192.0.2.1:8000', origin: 'http://192.0.2.1:8000' }, true],
  ['0.0.0.0', { host: '192.0.2.1', origin: 'http://192.0.2.2' }, false],
])('bound to %s, judges %j', (host, request, isAllowed) => {
  const check = expect(() => checkHostAndOrigin(request, { host, allowedHosts: ['deck.example'] }));
  (isAllowed ? check.not : check).toThrow('is not allowed');
});

it('reads a bearer token in any letter case', () => {
  expect(['bearer  a', 'Basic a', undefined].map(bearerToken)).toEqual(['a', undefined, undefined]);
});

it.each([
  ['{"a":"ä"}', 200, { a: 'ä' }],
  ['\ufeff[1]', 200, [1]],
  [' ', 200, {}],
  ['{', 400, 'not_json'],
  [Buffer.from('"ä"', 'latin1'), 400, 'not_json'],
  ['['.repeat(100_000), 400, 'too_deep'],
  [' '.repeat((4 << 20) + 1), 413, 'too_large'],
])('reads a body within the limits (%#)', async (body, status, answer) => {
  const { origin } = await serve(({ incoming }) =>
    readJsonBody(incoming, {}).then(
      (value) => Response.json(value),
      (error) => errorResponse(error, error.reason),
    ),
  );
  const response = await fetch(origin, { method: 'POST', body });
  expect([response.status, await response.json()]).toEqual([status, answer]);
});

it('challenges a caller without a token', () => {
  const { status, headers } = errorResponse(new AppError('authentication', '', { hint: '' }), {});
  expect([status, headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
});

it('writes events in which text stays text, and nothing after the end', async () => {
  const { origin } = await serve(({ outgoing }) => {
    const stream = new EventStream(outgoing);
    stream.comment('open');
    stream.send('a\n\nevent: b', { event: 'said', id: '1' });
    stream.end();
    stream.send('late');
    return stream.response;
  });
  const client = createFetch(new URL(origin), {});
  onTestFinished(client.close);
  expect(await (await client.fetch(origin)).text()).toBe(
    ': open\n\nevent: said\ndata: "a\\n\\nevent: b"\nid: 1\n\n',
  );
});

it('disconnects a client that does not read, which ends the wait for it', async () => {
  let stream;
  const { origin } = await serve(
    ({ outgoing }) => ((stream = new EventStream(outgoing)).comment('open'), stream.response),
  );
  const [response] = await once(http.get(origin), 'response');
  response.on('error', () => undefined);
  stream.send('x'.repeat(MAX_UNREAD_BYTES * 2));
  const drained = stream.drained();
  stream.send('more');
  await drained;
  expect(stream.closed.aborted).toBe(true);
});

it('explains a port that is taken', async () => {
  const { port } = await serve(() => new Response());
  await expect(listen(() => new Response(), { host: '127.0.0.1', port })).rejects.toThrow(
    'the port is in use',
  );
});

it('reports its memory', async () => {
  expect(await (await metricsResponse(createRegistry())).text()).toMatch(
    /^process_resident_memory_bytes \d+/m,
  );
});
