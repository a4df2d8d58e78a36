import { describe, expect, test } from 'vitest';
import { doctor } from '../src/doctor.js';
import { fleetOn } from './fleet.js';

const job = { name: 'fix', project: 'web-app', task: 'Fix it' };
const batch = {
  project: 'web-app',
  agents: Array.from({ length: 20 }, (_, index) => ({ name: `ticket-${index}`, task: 'Go' })),
};
const usageLimit = { resetsAt: '2031-02-01T00:00:00Z' };
const chatsOf = (coder) => [...coder.deployment.chats.values()];
const answerOf = async (call) =>
  (await call('wait_for_agents', { agent_names: ['fix'], timeout_seconds: 5 })).data.agents[0]?.answer;

describe.each(['esr', 'chats'])('on %s', (generation) => {
  test('a creation that waits posts the chat once the workspace is ready', async () => {
    const { coder, call } = await fleetOn(generation, { buildMs: 300 });
    await call('create_agent_task', { ...job, wait: true });
    const [chat] = chatsOf(coder);
    expect(chat.createdAt > chat.workspace.latest.agent.readyAt).toBe(true);
    expect(await answerOf(call)).toBe('Done: Fix it');
  });

  test('a creation that does not wait tells the chat to wait for its workspace', async () => {
    const { coder, call } = await fleetOn(generation, { buildMs: Infinity });
    await call('create_agent_task', job);
    expect(chatsOf(coder)[0].systemPrompt).toContain('start_workspace');
    coder.settle();
    expect(await answerOf(call)).toBe('Done: Fix it');
  });

  test('a failed build leaves an agent that is listed as failed and does not work', async () => {
    const { coder, call } = await fleetOn(generation, { buildMs: 100, answerMs: Infinity });
    coder.failNextBuild();
    await call('create_agent_task', { ...job, wait: true, timeout_seconds: 5 });
    expect((await call('list_agents')).data.agents).toMatchObject([{ name: 'fix', status: 'failed' }]);
    expect(chatsOf(coder).filter(({ status }) => status === 'running')).toHaveLength(0);
  });
});

describe.each([
  ['a member of 2.34', 'esr', { role: 'member' }],
  ['a member of 2.36', 'chats-experimental', { role: 'member' }],
  ['a service account', 'both', { role: 'service-account' }],
  ['a user without models on 2.34', 'esr', { models: [] }],
  ['a user without models on 2.37', 'both', { models: [] }],
])('%s', (_, generation, options) => {
  test('gets a task where Tasks are served', async () => {
    const { coder, call } = await fleetOn(generation, options);
    expect((await call('create_agent_task', job)).data?.agent.kind).toBe('task');
    expect(coder.deployment.workspaces.size).toBe(1);
    expect(await answerOf(call)).toBe('Done: Fix it');
  });

  test('is otherwise refused before anything is built', async () => {
    const { coder, call } = await fleetOn(generation, { ...options, tasksEnabled: false });
    const { error } = await call('create_agent_task', job);
    await call('create_agent_tasks', batch);
    expect([error?.code, coder.deployment.workspaces.size]).toEqual(['forbidden', 0]);
  });

  test('is told so by doctor', async () => {
    const { runtime } = await fleetOn(generation, { ...options, tasksEnabled: false });
    const checks = await doctor(await runtime.services(), new AbortController().signal);
    expect(checks.filter(({ status }) => status !== 'ok')).not.toEqual([]);
  });
});

describe.each([
  ['the AI Gateway is off', 'chats', { aiGateway: false }, 'forbidden'],
  ['the usage limit is reached', 'esr', { usageLimit }, 'limit_exceeded'],
])('when %s', (_, generation, options, code) => {
  test('the workspace that was built is removed again', async () => {
    const { coder, call } = await fleetOn(generation, options);
    const { error } = await call('create_agent_task', job);
    coder.settle();
    expect([error?.code, coder.deployment.liveWorkspaces.length]).toEqual([code, 0]);
  });

  test('a batch builds at most one workspace', async () => {
    const { coder, call } = await fleetOn(generation, options);
    await call('create_agent_tasks', batch);
    coder.settle();
    expect(coder.deployment.workspaces.size).toBeLessThanOrEqual(1);
    expect(coder.deployment.liveWorkspaces).toHaveLength(0);
  });
});

test('a usage limit says when it resets, on creating and on sending', async () => {
  const { coder, call } = await fleetOn('chats-experimental', { usageLimit });
  coder.seedAgent({ name: 'old' });
  for (const { message, error } of [
    await call('send_agent_input', { agent_name: 'old', input: 'More' }),
    await call('create_agent_task', job),
  ]) {
    expect(error.code).toBe('limit_exceeded');
    expect(`${message} ${error.hint}`).toContain('2031-02-01');
  }
});

test('a workspace without a chat or task is named in the list', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedAgent({ name: 'fix' });
  coder.seedWorkspace({ name: 'leftover' });
  expect((await call('list_agents')).data.workspaces_without_agent).toEqual(['leftover']);
});

test('a workspace without a chat or task is deleted with force, and only so', async () => {
  const { coder, call } = await fleetOn('chats');
  const workspace = coder.seedWorkspace({ name: 'leftover' });
  await call('delete_agent', { agent_name: 'leftover' });
  expect(workspace.status).toBe('running');
  await call('delete_agent', { agent_name: 'leftover', force: true });
  expect(workspace.status).toBe('deleted');
});

test('a template that is barred for agents is not offered', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedTemplate({ name: 'barred', agentsAllowed: false });
  expect((await call('list_agent_projects')).data.projects.map(({ name }) => name)).not.toContain('barred');
});

test('a template that is barred for agents is not used', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedTemplate({ name: 'barred', agentsAllowed: false });
  const { error } = await call('create_agent_task', { ...job, project: 'barred' });
  expect([error?.code, coder.deployment.workspaces.size]).toEqual(['forbidden', 0]);
});

test('a template that needs a git account says to link it', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedTemplate({ name: 'private', externalAuth: 'github' });
  expect((await call('create_agent_task', { ...job, project: 'private' })).error.hint).toMatch(/link/i);
});
