import { expect, test } from 'vitest';
import { modelId, startSimulator } from '../src/index.js';
import { open, say } from './open.js';

test.each([
  ['esr', 'owner', true],
  ['esr', 'member', false],
  ['chats-experimental', 'member', false],
  ['chats-experimental', 'agents-access', true],
  ['both', 'member', true],
  ['chats', 'service-account', false],
])('on %s, whether the role %s may chat is %s', async (generation, role, allowed) => {
  const sim = await open({ generation, role });
  const object = { resource_type: 'chat', owner_id: 'me', organization_id: sim.template.organization.id };
  const { body } = await sim.call('POST', '/authcheck', { checks: { chat: { object, action: 'create' } } });
  expect(body).toEqual({ chat: allowed });
  expect(await sim.get(sim.chats)).toEqual([]);
  expect((await sim.createChat()).status).toBe(allowed ? 201 : 403);
});

test('the list of models moves under the organization in 2.37', async () => {
  const [before, after] = [await open({ generation: 'esr' }), await open()];
  const [old, current] = ['/api/experimental/chats/model-configs', '/organizations/coder/chats/models'];
  expect((await before.get(old)).map(({ is_default }) => is_default)).toEqual([false, true]);
  expect((await after.get(current)).models[1].reasoning_efforts).toContain('high');
  expect([await before.status('GET', current), await after.status('GET', old)]).toEqual([404, 404]);
});

test('a chat needs a default model or a chosen one, and keeps its choices', async () => {
  const [a, b, off] = [{ model: 'a' }, { model: 'b' }, { model: 'off', enabled: false }];
  const sim = await open({ models: [a, b, off] });
  expect((await sim.createChat()).status).toBe(400);
  expect((await sim.createChat({ model_config_id: modelId(off) })).status).toBe(400);
  expect((await sim.createChat({ model_config_id: modelId(a), reasoning_effort: 'vast' })).status).toBe(400);
  const { body } = await sim.createChat({ model_config_id: modelId(a), reasoning_effort: 'low' });
  await sim.call('POST', `/chats/${body.id}/messages`, say('more', { model_config_id: modelId(b) }));
  expect(await sim.get(`/chats/${body.id}`)).toMatchObject({
    last_model_config_id: modelId(b),
    last_reasoning_effort: 'low',
  });
});

test('without the gateway, chats can be read but not made or changed, from 2.36', async () => {
  const sim = await open({ aiGateway: false });
  const chat = `/chats/${sim.seedAgent({ name: 'a' }).chat.id}`;
  expect((await sim.createChat()).status).toBe(503);
  expect(await sim.status('POST', `${chat}/messages`, say('more'))).toBe(503);
  expect(await sim.status('PATCH', chat, { archived: true })).toBe(503);
  expect(await sim.status('GET', chat)).toBe(200);
  expect((await (await open({ generation: 'esr', aiGateway: false })).createChat()).status).toBe(201);
});

test('a spent budget refuses the request up to 2.36, and fails the turn later', async () => {
  const usageLimit = { resetsAt: '2031-02-01T00:00:00Z' };
  const before = await open({ generation: 'chats-experimental', usageLimit });
  expect(await before.createChat()).toMatchObject({ status: 409, body: { resets_at: usageLimit.resetsAt } });
  const sim = await open({ usageLimit });
  const { body } = await sim.createChat();
  sim.settle();
  expect((await sim.get(`/chats/${body.id}`)).last_error.kind).toBe('usage_limit');
});

test('Tasks can be switched off, but not on releases without a switch', async () => {
  const sim = await open({ generation: 'both', tasksEnabled: false });
  expect(await sim.status('GET', '/tasks')).toBe(404);
  sim.settings.tasksEnabled = true;
  expect(await sim.status('GET', '/tasks')).toBe(200);
  await expect(startSimulator({ generation: 'tasks', tasksEnabled: false })).rejects.toThrow(/cannot switch/);
});

test("by-workspace names the readable chat updated last, be it a child or someone else's", async () => {
  const sim = await open({ role: 'member' });
  const family = sim.seedAgent({ name: 'a', subAgents: [{}] });
  const shared = sim.seedAgent({ name: 'b', chatOwner: 'other', shared: true });
  const hidden = sim.seedAgent({ name: 'c', chatOwner: 'other' });
  const ids = [family, shared, hidden].map(({ workspace }) => workspace.id);
  expect(await sim.get(`/chats/by-workspace?workspace_ids=${ids}`)).toEqual({
    [ids[0]]: family.chat.children[0].id,
    [ids[1]]: shared.chat.id,
  });
  expect(await sim.get('/chats')).toHaveLength(1);
  expect(await sim.status('GET', `/chats/${hidden.chat.id}`)).toBe(404);
});

test('a template can demand a linked account, and be barred for agents', async () => {
  const sim = await open();
  const { id, active } = sim.seedTemplate({ name: 'private', externalAuth: 'github', agentsAllowed: false });
  const create = () => sim.call('POST', '/users/me/workspaces', { name: 'a', template_id: id });
  expect(await create()).toMatchObject({ status: 403, body: { validations: [{ field: 'external_auth' }] } });
  expect(await sim.get(`/templateversions/${active.id}/external-auth`)).toMatchObject([
    { authenticated: false },
  ]);
  sim.settings.linkedAccounts = ['github'];
  expect((await create()).status).toBe(201);
  expect(await sim.get('/templates?q=agents-allowed:false')).toMatchObject([{ id, agents_allowed: false }]);
});
