import { describe, expect, test } from 'vitest';
import { fleetOn } from './fleet.js';

const job = { name: 'fix', project: 'web-app', task: 'Fix it' };
const tickets = (count) =>
  Array.from({ length: count }, (_, index) => ({ name: `ticket-${index}`, task: `Ticket ${index}` }));

describe.each(['chats', 'tasks'])('on %s', (generation) => {
  test('projects show what they require, and only those that can hold an agent', async () => {
    const { call } = await fleetOn(generation);
    const { projects } = (await call('list_agent_projects')).data;
    expect(projects[0]).toMatchObject({
      name: 'Data Pipeline',
      organization: 'research',
      required_parameters: ['dataset'],
    });
    expect(projects.some(({ name }) => name === 'desktop')).toBe(generation === 'chats');
    expect((await call('list_agent_roles', { project: 'WEB APP' })).data.roles).toMatchObject([
      { name: 'Coder', default: true },
      { name: 'Reviewer', default: false },
      { name: 'Operator' },
    ]);
  });

  test('a missing parameter or a full quota makes nothing', async () => {
    const { coder, call, writes } = await fleetOn(generation, { quota: 1 });
    coder.seedAgent({ name: 'old' });
    expect((await call('create_agent_task', { ...job, project: 'data-pipeline' })).message).toContain(
      'dataset',
    );
    expect((await call('create_agent_task', job)).error.code).toBe('limit_exceeded');
    expect(writes()).toEqual([]);
  });

  test('50 agents are created and finish in two calls', async () => {
    const { call } = await fleetOn(generation);
    expect((await call('create_agent_tasks', { project: 'web-app', agents: tickets(50) })).message).toBe(
      'Created 50 agents.',
    );
    const { agents } = (await call('wait_for_agents', { name_pattern: 'TICKET-*' })).data;
    expect(agents.map(({ answer }) => answer)).toEqual(tickets(50).map(({ task }) => `Done: ${task}`));
  });

  test('a batch stops at the quota, and each agent has its own result', async () => {
    const { coder, call } = await fleetOn(generation, { quota: 3 });
    coder.failNextBuild({ name: 'ticket-1', message: 'no image' });
    const { data } = await call('create_agent_tasks', {
      project: 'web-app',
      agents: [{ name: 'a_b', task: 'Go' }, ...tickets(3)],
      wait: true,
    });
    expect(data.results.map(({ error }) => error?.code)).toEqual([
      'invalid_input',
      undefined,
      'upstream',
      undefined,
    ]);
    const more = ['x', 'y', 'z'].map((name) => ({ name, task: 'Go' }));
    const { results } = (await call('create_agent_tasks', { project: 'web-app', agents: more })).data;
    expect(results.map(({ error }) => error?.code).sort()).toEqual([
      'limit_exceeded',
      'limit_exceeded',
      undefined,
    ]);
  });
});

test("parameters reach the workspace, in the template's own organization", async () => {
  const { coder, call } = await fleetOn('chats');
  await call('create_agent_task', {
    ...job,
    project: 'data pipeline',
    parameters: { DATASET: 'a "b"', cpus: 4 },
  });
  expect(coder.deployment.workspaceNamed('fix').latest.parameters).toMatchObject({
    dataset: 'a "b"',
    cpus: '4',
  });
  expect([...coder.deployment.chats.values()][0].organization.name).toBe('research');
});

test('a wait that runs out still says that the agent exists', async () => {
  const { call } = await fleetOn('chats', { buildMs: Infinity });
  expect(await call('create_agent_task', { ...job, wait: true, timeout_seconds: 1 })).toMatchObject({
    status: 'warning',
    message: expect.stringMatching(/^Created "fix".*wait_for_agents/),
  });
});

test.each([
  [{ project: 'web-app', agents: [job, { ...job, name: 'FIX' }] }, 'Two agents'],
  [{ agents: tickets(1) }, 'no project'],
])('refuses the batch %j whole', async (batch, words) => {
  const { call, writes } = await fleetOn('chats');
  expect((await call('create_agent_tasks', batch)).message).toContain(words);
  expect(writes()).toEqual([]);
});

test("an agent's own parameter replaces the shared one, however it is spelt", async () => {
  const { call, writes } = await fleetOn('chats');
  await call('create_agent_tasks', {
    project: 'data-pipeline',
    parameters: { dataset: 'shared' },
    agents: [{ name: 'fix', task: 'Go', parameters: { Dataset: 'own' } }],
  });
  expect(writes()[0].body.rich_parameter_values).toEqual([{ name: 'dataset', value: 'own' }]);
});

test('a creation that waits describes the agent as it is then', async () => {
  const { coder, call } = await fleetOn('tasks');
  coder.failNextBuild();
  expect((await call('create_agent_task', { ...job, wait: true })).data.agent).toMatchObject({
    status: 'failed',
    attention: 'failed',
    role: 'Coder',
  });
});
