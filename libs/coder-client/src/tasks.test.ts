import { http, HttpResponse } from 'msw';
import { expect, test } from 'vitest';
import { coderWith } from '../test/loopback.js';

const json = HttpResponse.json;
const workspace = { id: 'w', name: 'fix', latest_build: {} };
const task = { id: 't', workspace_id: 'w' };

test.each([
  ['by name', () => json(task), 1],
  ['by workspace id, on 2.27', () => json({}, { status: 400 }), 2],
  ['in the list, when the name leads to another', () => json({ id: 'x', workspace_id: 'other' }), 2],
])("finds a workspace's task %s", async (_, byName, count) => {
  const { tasks, requests } = await coderWith([
    http.get('*/me/fix', byName),
    http.get('*/me/w', () => json(task)),
    http.get('*/tasks', () => json({ tasks: [task] })),
  ]);
  expect(await tasks.ofWorkspace(workspace)).toEqual(task);
  expect(requests).toHaveLength(count);
});

test('only a busy task makes a 502 a conflict', async () => {
  const answer = ({ params }) =>
    json({ detail: params.id === 'busy' ? 'Status: running' : 'dial failed' }, { status: 502 });
  const { tasks } = await coderWith([http.post('*/me/:id/send', answer)]);
  await expect(tasks.send('busy', 'go')).rejects.toMatchObject({ code: 'conflict', retryable: true });
  await expect(tasks.send('down', 'go')).rejects.toMatchObject({ code: 'unavailable', retryable: false });
});

test('creates and deletes as the caller', async () => {
  const { tasks, requests } = await coderWith([http.all('*', () => json(task))]);
  await tasks.delete((await tasks.create({ name: 'fix', input: 'go', template_version_id: 'v' })).id);
  expect(requests).toEqual(['POST /api/experimental/tasks/me', 'DELETE /api/experimental/tasks/me/t']);
});
