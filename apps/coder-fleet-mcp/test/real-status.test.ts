import { describe, expect, test } from 'vitest';
import { fleetOn } from './fleet.js';

const fix = { agent_name: 'fix' };
const waitFor = (call, timeout_seconds = 3) =>
  call('wait_for_agents', { agent_names: ['fix'], timeout_seconds });
const detailsOf = async (call) => (await call('get_agent_details', fix)).data.agent;

describe.each([
  ['chats', 'start_timeout'],
  ['chats', 'start_error'],
  ['tasks', 'start_timeout'],
  ['tasks', 'start_error'],
])('on %s after %s', (generation, scripts) => {
  test('the status is that of the work, and the reason mentions the scripts', async () => {
    const { coder, call } = await fleetOn(generation);
    coder.seedAgent({ name: 'busy', state: 'busy', scripts });
    coder.seedAgent({ name: 'idle', scripts });
    const status_reason = expect.stringMatching(/script/i);
    expect((await call('list_agents')).data.agents).toMatchObject([
      { status: 'busy', status_reason },
      { status: 'idle', status_reason },
    ]);
  });

  test('the agent takes input, and a wait ends with its answer', async () => {
    const { coder, call } = await fleetOn(generation, { answerMs: 100 });
    coder.seedAgent({ name: 'fix', scripts });
    expect((await call('send_agent_input', { ...fix, input: 'More' })).error).toBeUndefined();
    expect((await waitFor(call)).data).toMatchObject({
      done: true,
      agents: [{ status: 'idle', answer: 'Done: More' }],
    });
  });
});

test('an agent is busy for as long as its sub-agent works', async () => {
  const { coder, call } = await fleetOn('chats');
  const { chat } = coder.seedAgent({ name: 'fix', subAgents: [{ state: 'busy' }] });
  expect((await call('list_agents')).data.agents[0].status).toBe('busy');
  expect((await call('delete_agent', { ...fix, dry_run: true })).data.busy).toBe(true);
  chat.children[0].release();
  expect((await detailsOf(call)).status).toBe('idle');
});

test('on 2.34 a chat that waits with a queued message has not finished', async () => {
  const { coder, call } = await fleetOn('esr', { holdQueue: true });
  coder.seedAgent({ name: 'fix', state: 'busy' });
  await call('send_agent_input', { ...fix, input: 'Instead', when_busy: 'interrupt' });
  expect((await waitFor(call, 1)).data).toMatchObject({ done: false, still_working: ['fix'] });
  coder.settle();
  expect((await waitFor(call)).data.agents[0].answer).toBe('Done: Instead');
});

test.each(['chats', 'tasks'])(
  'on %s an agent that finished and was autostopped has finished',
  async (generation) => {
    const { coder, call } = await fleetOn(generation);
    coder.seedAgent({ name: 'fix', answer: 'All set.' });
    coder.autostop('fix');
    expect(await waitFor(call)).toMatchObject({ status: 'ok', data: { agents: [{ answer: 'All set.' }] } });
  },
);

test.each([
  { kind: 'overloaded', retryable: true },
  { kind: 'missing_key', retryable: false },
])('a turn that failed as $kind says whether sending again can help', async (error) => {
  const { coder, call } = await fleetOn('chats');
  coder.seedAgent({ name: 'fix', state: 'error', error });
  expect((await detailsOf(call)).failure).toMatchObject(error);
});

test('a busy task that answers 409 can be tried again', async () => {
  const { coder, call } = await fleetOn('esr');
  // It has begun to work but has not reported so, and only Coder's refusal tells.
  coder.seedAgent({ name: 'fix', kind: 'task' }).task.busy = true;
  const { error } = await call('send_agent_input', { ...fix, input: 'More' });
  expect(error).toMatchObject({ code: 'conflict', retryable: true });
});

test('on 2.36 the cost says how many requests have no price', async () => {
  const { coder, call } = await fleetOn('chats-experimental');
  coder.seedAgent({ name: 'fix', costMicros: 1_500_000, unpricedRequests: 3 });
  expect(await detailsOf(call)).toMatchObject({ cost_usd: 1.5, unpriced_requests: 3 });
});

test("the last task has the turn's label and the chat's summary", async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedAgent({
    name: 'fix',
    turnLabel: 'Submitted PR',
    summary: 'Login returns to the requested page.',
  });
  const { last_task } = (await call('list_agents')).data.agents[0];
  expect(last_task).toContain('Submitted PR');
  expect(last_task).toContain('Login returns to the requested page.');
});

describe.each(['esr', 'chats'])('on %s', (generation) => {
  test('a broken side machine does not mark the agent down', async () => {
    const { coder, call } = await fleetOn(generation);
    coder.seedAgent({ name: 'fix', sideMachines: [{ name: 'sidecar', status: 'disconnected' }] });
    expect((await detailsOf(call)).status).toBe('idle');
  });

  test('the machine that is set aside for chats decides', async () => {
    const { coder, call } = await fleetOn(generation);
    const name = 'tools-coderd-chat';
    coder.seedAgent({ name: 'down', sideMachines: [{ name, status: 'disconnected' }] });
    coder.seedAgent({ name: 'up', state: 'disconnected', sideMachines: [{ name }] });
    expect((await call('list_agents')).data.agents.map(({ status }) => status)).toEqual([
      'disconnected',
      'idle',
    ]);
  });
});

test("someone else's chat does not make my workspace an agent", async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedAgent({ name: 'fix', chatOwner: 'other' });
  expect((await call('list_agents')).data.agents).toEqual([]);
  expect((await call('get_agent_details', fix)).error?.code).toBe('not_found');
});

test('input goes to the root chat, even if a sub-agent was active last', async () => {
  const { coder, call } = await fleetOn('chats', { answerMs: Infinity });
  const { chat } = coder.seedAgent({ name: 'fix', labels: {}, subAgents: [{ state: 'idle' }] });
  await call('send_agent_input', { ...fix, input: 'More' });
  expect(chat.family.map(({ status }) => status)).toEqual(['running', 'waiting']);
});

test('a wait gives the question that an agent asks, with its options', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedAgent({ name: 'fix', question: { question: 'Which store?', options: ['Postgres', 'SQLite'] } });
  expect((await waitFor(call)).data.agents).toMatchObject([
    { awaits: 'question', answer: expect.stringMatching(/Which store\?[^]*Postgres[^]*SQLite/) },
  ]);
});

test('a wait gives the plan that an agent proposes', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedAgent({ name: 'fix', plan: '# Plan\n\n1. Move the redirect.' });
  expect((await waitFor(call)).data.agents).toMatchObject([
    { awaits: 'plan', answer: expect.stringContaining('1. Move the redirect.') },
  ]);
});
