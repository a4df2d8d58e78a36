import { http, HttpResponse } from 'msw';
import { expect, onTestFinished, test, vi } from 'vitest';
import { coderWith } from '../test/loopback.js';
import { isUncertain } from './errors.js';

const me = { id: 'u', username: 'dev', name: 'a' };
/** From a Coder whose clock is years behind ours. */
const allowing = (remaining, seconds) => ({
  date: new Date(1e12).toUTCString(),
  'x-ratelimit-remaining': String(remaining),
  'x-ratelimit-reset': String(1e9 + seconds),
});

test('sends no more than a path has left, and says when to come back', async () => {
  let remaining = 4;
  const { coder, requests } = await coderWith([
    http.get('*/templates', () => HttpResponse.json([])),
    http.post('*', () => HttpResponse.json(me, { headers: allowing(--remaining, 60) })),
  ]);
  const create = () => coder.workspaces.create({ name: 'a', template_id: 't' }).catch((error) => error);
  await create();
  const errors = (await Promise.all(Array.from({ length: 8 }, create))).filter((end) => end instanceof Error);
  expect(requests).toHaveLength(4);
  expect(errors).toHaveLength(5);
  expect(errors[0]).toMatchObject({ code: 'limit_exceeded', hint: expect.stringMatching(/in \d+ s/) });
  expect(isUncertain(errors[0])).toBe(false);
  expect(await coder.templates.list()).toEqual([]);
});

test.each([0, -1, 2])('waits for a window that ends soon, though the clock steps by %i h', async (hours) => {
  onTestFinished(() => vi.restoreAllMocks());
  const times = [];
  const { coder } = await coderWith([
    http.get('*', () => (times.push(performance.now()), HttpResponse.json(me, { headers: allowing(0, 1) }))),
  ]);
  await coder.me();
  const now = Date.now;
  vi.spyOn(Date, 'now').mockImplementation(() => now() + hours * 3_600_000);
  await coder.me();
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(1000);
});

test('sends a write again that the rate limiter turned away', async () => {
  const { coder, requests } = await coderWith([
    http.post('*', () => HttpResponse.json({}, { status: 429, headers: allowing(0, 0) }), { once: true }),
    http.post('*', () => HttpResponse.json(me)),
  ]);
  expect(await coder.workspaces.create({ name: 'a', template_id: 't' })).toMatchObject({ name: 'a' });
  expect(requests).toHaveLength(2);
});
