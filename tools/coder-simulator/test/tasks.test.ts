import { expect, test } from 'vitest';
import { open } from './open.js';

test.each([
  ['tasks', 'active'],
  ['tasks-experimental', 'active'],
  ['tasks-2.27', 'running'],
])('%s: a task answers and is deleted', async (generation, status) => {
  const sim = await open({ generation });
  const tasks = '/api/experimental/tasks';
  const { body } = await sim.call('POST', `${tasks}/me`, {
    name: 'one',
    input: 'first',
    template_version_id: sim.template.active.id,
  });
  const task = `${tasks}/me/${body.id}`;
  const old = generation === 'tasks-2.27';
  expect(body.id === body.workspace_id).toBe(old);
  expect(await sim.status('POST', `${task}/send`, { input: 'early' })).toBe(old ? 400 : 409);
  sim.settle();
  expect(await sim.get(task)).toMatchObject({ status, current_state: { state: 'idle' } });
  expect(await sim.status('POST', `${task}/send`, { input: '' })).toBe(400);
  expect(await sim.status('POST', `${task}/send`, { input: 'untrimmed\n' })).toBe(502);
  sim.failNextAnswer({ name: 'one', message: 'overloaded' });
  await sim.call('POST', `${task}/send`, { input: 'second' });
  sim.settle();
  expect((await sim.get(`${task}/logs`)).logs.map(({ content }) => content)).toEqual([
    'first',
    'Done: first',
    'second',
    'overloaded',
  ]);
  expect((await sim.get(`${tasks}?q=owner:me status:${status} organization:coder`)).count).toBe(1);
  expect(await sim.status('DELETE', task)).toBe(202);
  sim.settle();
  expect(await sim.status('GET', task)).toBe(404);
});

test('a paused task has a snapshot, and its old report does not outlive a start', async () => {
  const sim = await open({ generation: 'tasks' });
  sim.seedAgent({ name: 'one', state: 'busy' });
  expect(await sim.status('POST', '/tasks/me/one/pause')).toBe(202);
  sim.settle();
  expect(await sim.get('/tasks/me/one/logs')).toMatchObject({ snapshot: true, logs: [{ type: 'input' }] });
  await sim.call('POST', '/tasks/me/one/resume');
  expect((await sim.get('/tasks/me/one')).current_state).toBeNull();
  expect((await sim.get('/users/me/workspace/one')).latest_app_status.state).toBe('working');
  sim.settle();
  expect((await sim.get('/tasks/me/one')).current_state.state).toBe('idle');
});

test('Escape interrupts through AgentAPI, and Ctrl+C does not', async () => {
  const sim = await open({ generation: 'tasks' });
  sim.seedAgent({ name: 'one', state: 'busy' });
  const app = '/@dev/one.main/apps/ccw';
  const post = (type, content) => sim.status('POST', `${app}/message`, { type, content });
  expect([await post('user', 'hello'), await post('key', 'x'), await post('raw', '\u0003')]).toEqual([
    500, 422, 200,
  ]);
  expect((await sim.get(`${app}/status`)).status).toBe('running');
  await post('raw', '\u001b');
  expect(await post('user', 'hello')).toBe(200);
  expect((await sim.get(`${app}/messages`)).messages.map(({ role }) => role)).toEqual([
    'user',
    'agent',
    'user',
  ]);
  expect(await sim.status('GET', '/@dev/one.main/apps/other/status')).toBe(404);
});
