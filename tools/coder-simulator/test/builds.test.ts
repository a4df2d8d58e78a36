import { expect, test } from 'vitest';
import { open } from './open.js';

const build = (sim, { id }, transition, more) =>
  sim.call('POST', `/workspaces/${id}/builds`, { transition, ...more });

test('a start reuses the last version, which a member may not do where the active one is required', async () => {
  const sim = await open({ role: 'member' });
  const { active } = sim.seedTemplate({ name: 'strict', requireActiveVersion: true });
  const workspace = sim.seedWorkspace({ name: 'a', template: 'strict', outdated: true, state: 'stopped' });
  expect((await build(sim, workspace, 'start')).status).toBe(403);
  expect((await build(sim, workspace, 'start', { template_version_id: active.id })).status).toBe(201);
});

test('a build without a preset gets the largest that fits', async () => {
  const sim = await open();
  const presets = [
    { name: 'Small', parameters: { cpus: '2' } },
    { name: 'Local', parameters: { cpus: '2', region: 'eu' } },
  ];
  const parameters = [{ name: 'cpus' }, { name: 'region', default: 'eu' }];
  const { active } = sim.seedTemplate({ name: 'overlap', presets, parameters });
  const workspace = sim.seedWorkspace({ name: 'a', template: 'overlap', preset: 'Small' });
  await build(sim, workspace, 'stop');
  sim.settle();
  await build(sim, workspace, 'start', { template_version_preset_id: active.presets[0].id });
  expect(workspace.builds.map(({ preset }) => preset.name)).toEqual(['Small', 'Local', 'Small']);
});

test.each([
  ['esr', 'stopped', true],
  ['chats-experimental', 'running', false],
])('on %s, a stop with on_success ends as %s', async (generation, status, outdated) => {
  const sim = await open({ generation });
  const workspace = sim.seedWorkspace({ name: 'a', outdated: true });
  await build(sim, workspace, 'stop', { on_success: { transition: 'start' } });
  sim.settle();
  expect(await sim.get(`/workspaces/${workspace.id}`)).toMatchObject({ outdated, latest_build: { status } });
});

test('a task takes input after its scripts failed, and side machines have states of their own', async () => {
  const sim = await open({ generation: 'tasks' });
  const sideMachines = [{ name: 'db', status: 'disconnected' }];
  const { workspace } = sim.seedAgent({ name: 'a', state: 'stopped', sideMachines });
  sim.failNextScripts({ lifecycle: 'start_timeout' });
  await build(sim, workspace, 'start');
  sim.settle();
  expect((await sim.get(`/workspaces/${workspace.id}`)).latest_build.resources[1].agents).toMatchObject([
    { name: 'main', lifecycle_state: 'start_timeout', ready_at: expect.any(String) },
    { name: 'db', status: 'disconnected', disconnected_at: expect.any(String) },
  ]);
  expect(await sim.status('POST', '/tasks/me/a/send', { input: 'more' })).toBe(204);
});

test('autostop gives its reason', async () => {
  const sim = await open({ generation: 'esr' });
  for (const [name, reason] of Object.entries({ chat: 'autostop', task: 'task_auto_pause' })) {
    sim.seedAgent({ name, kind: name });
    sim.autostop(name);
    expect((await sim.get(`/users/me/workspace/${name}`)).latest_build).toMatchObject({
      status: 'stopped',
      reason,
    });
  }
  expect(() => sim.autostop('nobody')).toThrow(/no workspace/);
});

test.each([
  ['tasks-2.27', 1, 502],
  ['tasks-experimental', 0, 502],
  ['esr', 0, 409],
])('on %s a failed deletion leaves %i tasks, and a busy one answers %i', async (generation, count, busy) => {
  const sim = await open({ generation });
  const { task, workspace } = sim.seedAgent({ name: 'a', kind: 'task', state: 'busy' });
  const path = `/api/experimental/tasks/me/${task.id}`;
  expect(await sim.status('POST', `${path}/send`, { input: 'more' })).toBe(busy);
  sim.failNextBuild();
  await sim.call('DELETE', path);
  sim.settle();
  expect([(await sim.get('/api/experimental/tasks')).count, workspace.status]).toEqual([count, 'failed']);
});

test('a seed can be old', async () => {
  const sim = await open({ generation: 'both' });
  const { chat } = sim.seedAgent({ name: 'a', minutesAgo: 90 });
  const { task, workspace } = sim.seedAgent({ name: 'b', kind: 'task', minutesAgo: 90 });
  const times = [chat.updatedAt, task.reports[0].created_at, workspace.latest.completedAt];
  const age = (time) => Math.round((Date.now() - Date.parse(time)) / 60_000);
  expect([...times, sim.seedWorkspace({ name: 'c' }).createdAt].map(age)).toEqual([90, 90, 90, 0]);
});
