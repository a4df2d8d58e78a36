import { describe, expect, test } from 'vitest';
import { fleetOn } from './fleet.js';

const briefly = { timeout_seconds: 1 };

describe.each(['chats', 'tasks'])('on %s', (generation) => {
  test('any ends with the first, and names those still working', async () => {
    const { coder, call } = await fleetOn(generation);
    coder.seedAgent({ name: 'done', answer: 'All set.' });
    coder.seedAgent({ name: 'busy', state: 'busy' });
    const wait = (more) => call('wait_for_agents', { agent_names: ['done', 'busy'], ...more });
    const data = { agents: [{ name: 'done', answer: 'All set.' }], still_working: ['busy'] };
    expect(await wait({ mode: 'any' })).toMatchObject({ status: 'ok', data: { ...data, done: true } });
    expect(await wait(briefly)).toMatchObject({ status: 'warning', data: { ...data, done: false } });
  });

  test('it ends for agents that can no longer get there', async () => {
    const { coder, call } = await fleetOn(generation);
    const states = ['stopped', 'failed', 'error', 'disconnected'];
    for (const state of states) coder.seedAgent({ name: state, state });
    const { status, data } = await call('wait_for_agents', { agent_names: [...states, 'nobody'] });
    expect([status, data.done]).toEqual(['warning', true]);
    expect(data.agents.map(({ status }) => status)).toEqual([
      'stopped',
      'failed',
      'failed',
      'disconnected',
      'deleted',
    ]);
  });

  test('200 agents stay within the same number of requests as 2', async () => {
    const requestsFor = async (count) => {
      const { coder, call } = await fleetOn(generation);
      coder.seedAgents(count, { state: 'busy' });
      expect(
        (await call('wait_for_agents', { name_pattern: '*', ...briefly })).data.still_working,
      ).toHaveLength(count);
      return coder.requests.length;
    };
    // Only the closing question about capacity grows, up to 20 chats. Pauses allow at most 7 rounds a second.
    for (const count of [2, 200]) expect(await requestsFor(count)).toBeLessThanOrEqual(4 + 8 * 3 + 20);
  });
});

test('200 long answers share one reply, and each cut is marked', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedAgents(200, { answer: 'word '.repeat(2000) });
  const { status, data } = await call('wait_for_agents', { name_pattern: 'agent-*' });
  expect(status).toBe('ok');
  expect(
    data.agents.filter(({ answer, answer_is_cut }) => answer.startsWith('word') && answer_is_cut),
  ).toHaveLength(200);
});

test.concurrent(
  "a task's report from before its latest input is no completion",
  async ({ expect, onTestFinished }) => {
    const { coder, call } = await fleetOn('tasks', {}, {}, onTestFinished);
    const { task } = coder.seedAgent({ name: 'fix', answer: 'Old news.' });
    task.log.push({ id: 2, type: 'input', content: 'More', time: coder.deployment.clock.now() });
    const wait = () => call('wait_for_agents', { agent_names: ['fix'], ...briefly });
    expect((await wait()).message).toContain('since its latest input');
    await new Promise((resolve) => setTimeout(resolve, 2));
    task.end('idle', 'New.');
    expect((await wait()).data.agents[0].answer).toBe('New.');
  },
);

test.concurrent(
  "a task's report from before its latest build is no completion",
  async ({ expect, onTestFinished }) => {
    const { coder, call } = await fleetOn('tasks', {}, {}, onTestFinished);
    const { task } = coder.seedAgent({ name: 'fix' });
    task.boot = () => {};
    await call('restart_agent', { agent_name: 'fix' });
    expect((await call('wait_for_agents', { agent_names: ['fix'], ...briefly })).data.still_working).toEqual([
      'fix',
    ]);
  },
);

test.concurrent("it says who is queued for the licence's capacity", async ({ expect, onTestFinished }) => {
  const { call } = await fleetOn('chats', { chatCapacity: 1, answerMs: Infinity }, {}, onTestFinished);
  for (const name of ['first', 'second'])
    await call('create_agent_task', { name, project: 'web-app', task: 'Go' });
  expect((await call('wait_for_agents', { name_pattern: '*', ...briefly })).data.queued_for_capacity).toEqual(
    ['second'],
  );
});

test.each([
  [{}, 'invalid_input'],
  [{ name_pattern: 'x-*' }, 'not_found'],
])('refuses to wait for %j', async (args, code) => {
  const { call } = await fleetOn('chats');
  expect((await call('wait_for_agents', args)).error.code).toBe(code);
});

test("a chat's answer is its words, not its reasoning or tool calls", async () => {
  const { coder, call } = await fleetOn('chats');
  const { chat } = coder.seedAgent({ name: 'fix', answer: 'Fixed.' });
  const answer = async () => (await call('wait_for_agents', { agent_names: ['fix'] })).data.agents[0].answer;
  chat.messages.at(-1).content.unshift({ type: 'reasoning', text: 'Let me think.' });
  expect(await answer()).toBe('Fixed.');
  expect(Object.keys((await call('get_agent_logs', { agent_name: 'fix' })).data.logs[0])).not.toContain(
    'said',
  );
  chat.messages.pop();
  expect(await answer()).toBeNull();
});

test('a workspace that is no agent is not said to be deleted for certain', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedWorkspace({ name: 'scratch' });
  const { data } = await call('wait_for_agents', { agent_names: ['scratch'] });
  expect(data.agents[0].status_reason).toContain('without a chat or task');
});
