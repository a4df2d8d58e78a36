import { expect, test, vi } from 'vitest';
import { WORKSPACE_SECRET } from '../src/index.js';
import { open } from './open.js';

const create = (sim, name, more = {}) =>
  sim.call('POST', '/users/me/workspaces', { name, template_id: sim.template.id, ...more });

test('a workspace starts, stops and is deleted, one build at a time', async () => {
  const sim = await open();
  const { body } = await create(sim, 'One');
  const path = `/workspaces/${body.id}`;
  const build = (transition) => sim.call('POST', `${path}/builds`, { transition });
  expect(body.latest_build.status).toBe('pending');
  expect((await build('stop')).status).toBe(409);
  expect((await create(sim, 'oNE')).status).toBe(409);
  sim.settle();
  const [agent] = (await sim.get('/users/me/workspace/one')).latest_build.resources[1].agents;
  expect(agent).toMatchObject({ status: 'connected', lifecycle_state: 'ready' });
  expect(await sim.get(`/workspaceagents/${agent.id}/logs?after=2`)).toMatchObject([
    { id: 3, output: 'Startup script finished' },
  ]);
  const stop = await build('stop');
  sim.settle();
  expect(await sim.get(`/workspacebuilds/${stop.body.id}`)).toMatchObject({
    status: 'stopped',
    build_number: 2,
  });
  await build('delete');
  sim.settle();
  expect(await sim.status('GET', path)).toBe(410);
  expect(await sim.status('GET', '/users/me/workspace/one')).toBe(404);
  expect((await sim.get('/users/me/workspace/one?include_deleted=true')).latest_build.status).toBe('deleted');
  expect((await build('start')).status).toBe(409);
  expect(await sim.get(`${path}/builds`)).toHaveLength(3);
  expect((await create(sim, 'one')).status).toBe(201);
});

test('builds move on by themselves', async () => {
  const sim = await open({ buildMs: 20, latencyMs: 1 });
  await create(sim, 'one');
  await vi.waitFor(() => expect(sim.deployment.workspaceNamed('one').ready).toBe(true), 10_000);
});

test('creation checks the name, the template, the preset and the parameters', async () => {
  const sim = await open();
  const pipeline = sim.deployment.templates[1];
  const refused = async (...args) => (await create(sim, ...args)).body.validations.map(({ field }) => field);
  const values = (parameters) => ({
    template_id: pipeline.id,
    rich_parameter_values: Object.entries(parameters).map(([name, value]) => ({ name, value })),
  });
  for (const name of ['new', 'a--b', 'a'.repeat(33)]) expect(await refused(name)).toEqual(['name']);
  expect(await refused('a', { template_version_id: sim.template.active.id })).toEqual(['template_id']);
  expect(await refused('a', { template_version_preset_id: sim.template.previous.presets[0].id })).toEqual([
    'template_version_preset_id',
  ]);
  expect(await refused('a', values({ region: 'mars', cpus: 'many' }))).toEqual(['dataset', 'region', 'cpus']);
  expect(
    await sim.status('POST', '/organizations/default/members/me/workspaces', {
      name: 'a',
      ...values({ dataset: 'x' }),
    }),
  ).toBe(403);
  expect(await sim.status('POST', '/users/me/workspaces')).toBe(400);
  const { body } = await create(sim, 'a', values({ dataset: 'x' }));
  expect(await sim.get(`/workspacebuilds/${body.latest_build.id}/parameters`)).toEqual([
    { name: 'dataset', value: 'x' },
  ]);
});

test('quota and provisioning fail the build, not the request', async () => {
  const sim = await open({ quota: 1 });
  sim.failNextBuild({ name: 'broken', message: 'no such image' });
  const builds = [];
  for (const name of ['broken', 'fits', 'over'])
    builds.push(`/workspacebuilds/${(await create(sim, name)).body.latest_build.id}`);
  sim.settle();
  expect((await Promise.all(builds.map(sim.get))).map(({ job }) => job)).toMatchObject([
    { error: 'no such image' },
    { status: 'succeeded' },
    { error_code: 'INSUFFICIENT_QUOTA' },
  ]);
  expect((await sim.get(`${builds[0]}/logs`)).at(-1)).toMatchObject({
    log_level: 'error',
    output: 'Error: no such image',
  });
  expect(await sim.get('/organizations/coder/members/me/workspace-quota')).toEqual({
    credits_consumed: 1,
    budget: 1,
  });
});

test('without a quota licence the budget is -1', async () => {
  const sim = await open();
  expect((await sim.get('/organizations/coder/members/me/workspace-quota')).budget).toBe(-1);
});

test('a build can be cancelled until it ends', async () => {
  const sim = await open();
  const build = `/workspacebuilds/${(await create(sim, 'one')).body.latest_build.id}`;
  expect(await sim.status('PATCH', `${build}/cancel?expect_status=running`)).toBe(412);
  expect(await sim.status('PATCH', `${build}/cancel`)).toBe(200);
  sim.settle();
  expect((await sim.get(build)).status).toBe('canceled');
  expect(await sim.status('PATCH', `${build}/cancel`)).toBe(400);
});

test('the list covers every owner unless searched, and pages', async () => {
  const sim = await open();
  sim.seedWorkspaces(
    3,
    (index) =>
      [{ state: 'stopped' }, { outdated: true }, { owner: 'other', template: 'data-pipeline' }][index],
  );
  const numbers = async (query) =>
    (await sim.get(`/workspaces?${query}`)).workspaces.map(({ name }) => name.at(-1)).join('');
  const expected = {
    '': '231',
    'owner:me': '21',
    'other/SPACE': '3',
    'space-1': '1',
    'status:stopped': '1',
    'outdated:true': '2',
    'template:"web-app" has-agent:connected': '2',
    'organization:research dormant:false': '3',
  };
  for (const [q, names] of Object.entries(expected)) expect(await numbers(`q=${q}`), q).toBe(names);
  expect(await sim.get('/workspaces?limit=1&offset=1')).toMatchObject({
    count: 3,
    workspaces: [{ name: 'workspace-3' }],
  });
  for (const query of ['limit=-1', 'q=colour:red', 'q=has-ai-task:true', 'q=a:b:c', 'q=name:a name:b'])
    expect(await sim.status('GET', `/workspaces?${query}`), query).toBe(400);
});

test('a seeded workspace has the size asked for, and holds a secret', async () => {
  const sim = await open();
  const { text } = await sim.call(
    'GET',
    `/workspaces/${sim.seedWorkspace({ name: 'big', bytes: 55_000 }).id}`,
  );
  expect(text).toHaveLength(55_000);
  expect(text).toContain(WORKSPACE_SECRET);
  expect(() => sim.seedAgent({ name: 'a', template: 'nope' })).toThrow(/Choose from: web-app/);
  expect(() => sim.seedAgent({ name: 'a', kind: 'task' })).toThrow(/has no tasks/);
});

test('templates are found by search, name and version', async () => {
  const sim = await open();
  const bare = sim.seedTemplate({ name: 'bare' });
  for (const q of [
    'web',
    'exact_name:web-app',
    'display_name:app organization:coder',
    'exact_display_name:"Web App"',
    `ids:${sim.template.id} deprecated:false`,
  ]) {
    expect(await sim.get(`/templates?q=${q}`), q).toMatchObject([{ name: 'web-app' }]);
  }
  expect(await sim.get('/organizations/research/templates')).toMatchObject([{ name: 'data-pipeline' }]);
  expect(await sim.status('GET', '/organizations/research/templates/bare')).toBe(404);
  expect(await sim.get(`/templates/${bare.id}/versions`)).toHaveLength(2);
  expect(await sim.get(`/templateversions/${bare.active.id}/presets`)).toBeNull();
});
