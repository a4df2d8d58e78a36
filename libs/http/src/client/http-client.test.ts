import { Settings } from '@quarterdeck/base';
import { freePort, serveHandlers } from '@quarterdeck/testing';
import { delay, http, HttpResponse } from 'msw';
import { afterAll, beforeEach, expect, it } from 'vitest';
import { HttpClient, requestedWaitMs } from './http-client.js';
import { networkFrom } from './network.js';
import { toTransportError } from './transport-error.js';

const backend = await serveHandlers(http.all('*', () => HttpResponse.json({ fine: true })));
beforeEach(backend.reset);
afterAll(backend.close);

const clientWith = (options = {}) =>
  new HttpClient({
    name: 'It',
    baseUrl: `${backend.url}/api/`,
    timeoutMs: 20_000,
    unavailableHint: 'Start it.',
    retry: { attempts: 3, initialDelayMs: 1 },
    ...options,
  });
const answerOnce = (...responses: Response[]) => backend.use(http.all('*', () => responses.shift()));
const status = (code: number, headers = {}) => new Response('', { status: code, headers });

it('retries a read after a 503 and a dropped connection', async () => {
  answerOnce(status(503), HttpResponse.error());
  const client = clientWith();
  expect((await client.request({ path: '/x', query: { q: 'a&b', none: undefined } })).json()).toEqual({
    fine: true,
  });
  expect(backend.requests).toEqual(Array(3).fill('GET /api/x?q=a%26b'));
  await client.close();
});

it('never repeats a write that may have arrived', async () => {
  answerOnce(status(503), HttpResponse.error());
  const write = () => clientWith().request({ method: 'POST', path: '/x', json: {} });
  expect((await write()).status).toBe(503);
  await expect(write()).rejects.toMatchObject({ retryable: false, mayHaveArrived: true });
  expect(backend.requests).toHaveLength(2);
});

it('returns a 429 whose wait would pass the deadline, and follows no redirect', async () => {
  answerOnce(status(429, { 'retry-after': '60' }), status(302, { location: '/elsewhere' }));
  expect(requestedWaitMs(await clientWith().request({ path: '/x' }))).toBe(60_000);
  expect((await clientWith().request({ path: '/x' })).status).toBe(302);
  expect(backend.requests).toHaveLength(2);
});

it("counts a wait until a named moment by the server's clock, not by ours", () => {
  const headers = { date: 'Mon, 01 Jan 2001 00:00:00 GMT', 'retry-after': 'Mon, 01 Jan 2001 00:00:07 GMT' };
  expect(requestedWaitMs({ status: 503, header: (name) => headers[name] })).toBe(7000);
});

it('opens its breaker on outages and not on 4xx', async () => {
  const client = clientWith({ breaker: { threshold: 2, recoveryMs: 60_000 } });
  answerOnce(...[404, 404, 404, 500, 500].map((code) => status(code)));
  for (let count = 0; count < 5; count++) await client.request({ path: '/x' });
  await expect(client.request({ path: '/x' })).rejects.toMatchObject({
    code: 'unavailable',
    reason: 'CIRCUIT_OPEN',
  });
  expect(backend.requests).toHaveLength(5);
});

it('bounds time and size, and explains a refused connection', async () => {
  await expect(
    clientWith({ network: { maxResponseBytes: 5 } }).request({ path: '/x' }),
  ).rejects.toMatchObject({ code: 'limit_exceeded' });
  const nobody = clientWith({ baseUrl: `http://127.0.0.1:${await freePort()}` });
  await expect(nobody.request({ path: '' })).rejects.toMatchObject({
    code: 'unavailable',
    hint: 'Start it.',
  });
  backend.use(http.all('*', () => delay(2000)));
  await expect(clientWith().request({ path: '/x', timeoutMs: 20 })).rejects.toMatchObject({
    code: 'timeout',
  });
});

it.each([
  ['EACCES', 'forbidden'],
  ['DEPTH_ZERO_SELF_SIGNED_CERT', 'not_configured'],
  ['UND_ERR_INVALID_ARG', 'not_configured'],
])('calls %s %s', (code, expected) => {
  expect(toTransportError({ code }, { backend: 'It', hint: '', idempotent: true }).code).toBe(expected);
});

it('reads proxy and CA settings', () => {
  const from = (env: Record<string, string>) =>
    networkFrom(new Settings({ program: 'p', env, findDotenv: false }));
  expect(from({ https_proxy: 'proxy:3128' }).httpsProxy).toBe('http://proxy:3128');
  expect(() => from({ QUARTERDECK_CA_FILE: import.meta.dirname })).toThrow('PEM file');
});
