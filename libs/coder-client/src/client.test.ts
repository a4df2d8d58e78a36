import { http, HttpResponse } from 'msw';
import { expect, test } from 'vitest';
import { coderWith } from '../test/loopback.js';

test.each([
  [{ '/api/v2/chats': 200, '/api/experimental/chats': 200 }, '/api/v2/chats', undefined],
  [{ '/api/experimental/chats': 200, '/api/v2/tasks': 200 }, '/api/experimental/chats', '/api/v2/tasks'],
  [{ '/api/experimental/chats': 403, '/api/experimental/tasks': 400 }, undefined, '/api/experimental/tasks'],
  [{}, undefined, undefined],
])('probes %j', async (routes, chats, tasks) => {
  const { coder } = await coderWith([
    http.get('*', ({ request }) =>
      HttpResponse.json([], { status: routes[new URL(request.url).pathname] ?? 404 }),
    ),
  ]);
  const found = await coder.probe();
  expect([found.chats?.path, found.tasks?.path]).toEqual([chats, tasks]);
});

test.each([401, 500])('does not take %i for a missing route', async (status) => {
  const { coder } = await coderWith([http.get('*', () => HttpResponse.json({}, { status }))]);
  await expect(coder.probe()).rejects.toMatchObject({ status });
});
