import { expect, test } from 'vitest';
import { startSimulator, UNKNOWN_ENUM } from '../src/index.js';
import { open } from './open.js';

test.each([
  ['chats', [200, 404, 404, 404]],
  ['chats-experimental', [404, 200, 200, 200]],
  ['esr', [404, 200, 200, 200]],
  ['tasks', [404, 404, 200, 200]],
  ['tasks-experimental', [404, 404, 404, 200]],
  ['tasks-2.27', [404, 404, 404, 200]],
  ['both', [200, 200, 200, 200]],
])('%s answers on its own routes only', async (generation, statuses) => {
  const sim = await open({ generation });
  const paths = ['v2/chats', 'experimental/chats', 'v2/tasks', 'experimental/tasks'];
  expect(await Promise.all(paths.map((path) => sim.status('GET', `/api/${path}`)))).toEqual(statuses);
});

test('an unknown generation is refused', () =>
  expect(startSimulator({ generation: 'next' })).rejects.toThrow(/Choose from: chats/));

test('all but the build information needs the token', async () => {
  const sim = await open();
  expect(await sim.status('GET', '/users/me', undefined, { 'coder-session-token': 'wrong' })).toBe(401);
  expect(await sim.status('GET', '/buildinfo', undefined, {})).toBe(200);
});

test('the rate limit counts each path alone', async () => {
  const sim = await open({ rateLimit: 1 });
  expect((await sim.call('GET', '/users/me')).headers.get('x-ratelimit-remaining')).toBe('0');
  const { status, headers } = await sim.call('GET', '/users/me');
  expect([status, Number(headers.get('retry-after')) > 0]).toEqual([429, true]);
  expect(await sim.status('GET', '/templates')).toBe(200);
});

test.each([
  [{ kind: 'rate-limit' }, 429],
  [{ kind: 'unavailable' }, 503],
  [{ kind: 'html' }, 502],
  [{ kind: 'status', status: 403 }, 403],
])('%o hits only matching requests, as often as asked', async (fault, status) => {
  const sim = await open();
  sim.inject({ ...fault, path: /users/, times: 2 });
  for (const path of ['/templates', '/users/me', '/users/me', '/users/me']) await sim.get(path);
  expect(sim.requests.map((request) => request.status)).toEqual([200, status, status, 200]);
});

test.each([
  ['drop-before', 0],
  ['drop-after', 1],
])('%s leaves %i workspaces', async (kind, count) => {
  const sim = await open();
  sim.inject({ kind, method: 'POST' });
  await expect(
    sim.call('POST', '/users/me/workspaces', { name: 'a', template_id: sim.template.id }),
  ).rejects.toThrow('fetch failed');
  expect((await sim.get('/workspaces')).count).toBe(count);
  expect([sim.requests[0].body.name, sim.requests[0].status]).toEqual(['a', undefined]);
});

test('answers can carry unknown values and lack fields', async () => {
  const sim = await open();
  sim.seedAgent({ name: 'a' });
  sim.inject({ kind: 'unknown-enum' });
  sim.inject({ kind: 'missing-fields', fields: ['labels'], times: Infinity });
  expect((await sim.get('/chats'))[0].status).toBe(UNKNOWN_ENUM);
  expect((await sim.get('/chats'))[0]).not.toHaveProperty('labels');
  sim.clearFaults();
  expect((await sim.get('/chats'))[0]).toMatchObject({
    status: 'waiting',
    labels: { 'quarterdeck.agent': 'a' },
  });
});
