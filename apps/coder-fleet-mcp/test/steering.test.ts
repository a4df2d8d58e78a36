import { describe, expect, test } from 'vitest';
import { turnOptions } from '../src/services/steering.js';
import { fleetOn } from './fleet.js';

const job = { name: 'fix', project: 'web-app', task: 'Fix it' };
const fix = { agent_name: 'fix' };
const chatsOf = ({ deployment }) => [...deployment.chats.values()];

describe.each(['chats', 'esr'])('on %s', (generation) => {
  test('a plan is proposed, approved and carried out with another model', async () => {
    const { coder, call } = await fleetOn(generation);
    const wait = () => call('wait_for_agents', { agent_names: ['fix'] });
    await call('create_agent_task', { ...job, model: 'SAGE', plan: true, wait: true });
    const [chat] = chatsOf(coder);
    expect([chat.model.model, chat.planMode]).toEqual(['sage-2', true]);
    expect(await wait()).toMatchObject({
      status: 'warning',
      data: { agents: [{ awaits: 'plan', answer: expect.stringContaining('1. Fix it') }] },
    });
    expect((await call('send_agent_input', { ...fix, input: 'Shorter' })).message).toContain(
      'stays in plan mode',
    );
    await wait();
    await call('send_agent_input', { ...fix, input: 'Go', plan: false, model: 'swift-1' });
    expect(await wait()).toMatchObject({ status: 'ok', data: { agents: [{ answer: 'Done: Go' }] } });
    expect(chat.model.model).toBe('swift-1');
  });

  test('without a default model the first one is used, and the reply says so', async () => {
    const { call } = await fleetOn(generation, {
      models: [{ model: 'off', enabled: false }, { model: 'only' }],
    });
    expect(await call('create_agent_task', job)).toMatchObject({
      status: 'warning',
      message: expect.stringContaining('it uses only'),
    });
  });
});

test("in a batch an agent's own model and effort override the shared ones", async () => {
  const { coder, call } = await fleetOn('chats');
  const agents = [
    { name: 'a', task: 'Go' },
    { name: 'b', task: 'Go', effort: 'low' },
    { name: 'c', task: 'Go', model: 'swift-1' },
  ];
  await call('create_agent_tasks', { project: 'web-app', model: 'sage-2', effort: 'high', agents });
  expect(
    chatsOf(coder)
      .map(({ workspace, model, effort }) => `${workspace.name} ${model.model} ${effort}`)
      .sort(),
  ).toEqual(['a sage-2 high', 'b sage-2 low', 'c swift-1 high']);
  expect(coder.requests.filter(({ path }) => path.endsWith('/authcheck'))).toHaveLength(1);
});

test.each([
  ['chats', { model: 'sage-3' }, 'not_found', 'sage-2'],
  ['chats', { effort: 'max' }, 'invalid_input', 'low, medium, high'],
  ['tasks', { plan: true }, 'invalid_input', 'Leave them out'],
])('on %s, %j is refused before anything is made', async (generation, steering, code, hint) => {
  const { call, writes } = await fleetOn(generation);
  expect((await call('create_agent_task', { ...job, ...steering })).error).toMatchObject({
    code,
    hint: expect.stringContaining(hint),
  });
  expect(writes()).toEqual([]);
});

test('a batch whose chats all fail leaves two workspaces, which are listed', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.inject({ kind: 'status', status: 500, method: 'POST', path: '/chats', times: Infinity });
  const agents = Array.from({ length: 20 }, (_, index) => ({ name: `t-${index}`, task: 'Go' }));
  await call('create_agent_tasks', { project: 'web-app', agents });
  expect((await call('list_agents')).data.workspaces_without_agent).toEqual(['t-0', 't-1']);
});

test('a creation that is cancelled while it waits still gives the workspace its chat', async () => {
  const { coder, call, writes } = await fleetOn('chats', { buildMs: Infinity });
  const controller = new AbortController();
  const creating = call('create_agent_task', { ...job, wait: true }, { signal: controller.signal });
  await expect.poll(() => writes().at(0)?.status).toBe(201);
  controller.abort();
  await creating;
  await expect.poll(() => chatsOf(coder)[0]?.systemPrompt).toContain('start_workspace');
});

test('a batch that waits is not held up by its own limit of eight', async () => {
  const { coder, call } = await fleetOn('chats');
  const agents = Array.from({ length: 20 }, (_, index) => ({ name: `t-${index}`, task: 'Go' }));
  expect((await call('create_agent_tasks', { project: 'web-app', agents, wait: true })).status).toBe('ok');
  expect(chatsOf(coder).map(({ systemPrompt }) => systemPrompt)).toEqual([
    expect.stringContaining('start_workspace'),
    ...Array(19).fill(''),
  ]);
});

test('an effort that Coder would ignore is a warning', async () => {
  const { call } = await fleetOn('esr');
  const ignored = { status: 'warning', message: expect.stringContaining('ignores effort') };
  expect(await call('create_agent_task', { ...job, effort: 'high' })).toMatchObject(ignored);
  expect(await call('send_agent_input', { ...fix, input: 'Go', effort: 'high' })).toMatchObject(ignored);
});

test('a plan is refused where Coder would act at once', () => {
  expect(() => turnOptions({ plan: true }, { kind: 'chat', lacksPlanMode: true })).toThrow('no plan mode');
});

test('with its budget spent, a batch builds nothing, and no task either', async () => {
  const { call, writes } = await fleetOn('both', { usageLimit: { resetsAt: '2030-01-01T00:00:00Z' } });
  const agents = ['a', 'b'].map((name) => ({ name, task: 'Go' }));
  expect((await call('create_agent_tasks', { project: 'web-app', agents })).error).toMatchObject({
    code: 'limit_exceeded',
    hint: expect.stringContaining('2030-01-01'),
  });
  expect(writes()).toEqual([]);
});

test('a wait that begins during a creation waits for its chat', async () => {
  const { call, writes } = await fleetOn('chats', { buildMs: 600 });
  const creating = call('create_agent_task', { ...job, wait: true });
  await expect.poll(() => writes().at(0)?.status).toBe(201);
  expect((await call('wait_for_agents', { agent_names: ['fix'] })).data.agents[0].answer).toBe(
    'Done: Fix it',
  );
  await creating;
});
