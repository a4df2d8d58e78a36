import { LOCAL_USER } from '@quarterdeck/auth';
import { describe, expect, test } from 'vitest';
import { fleetOn } from './fleet.js';

const fix = { agent_name: 'fix' };

describe.each(['chats', 'tasks'])('on %s', (generation) => {
  test('a failed agent carries its cause', async () => {
    const { coder, call } = await fleetOn(generation, { quota: 1 });
    coder.seedAgent({ name: 'unbuilt', state: 'failed' });
    coder.seedAgent({ name: 'erred', state: 'error' });
    coder.seedAgent({ name: 'poor', state: 'stopped' });
    await call('start_agent', { agent_name: 'poor' });
    const failureOf = async (agent_name) =>
      (await call('get_agent_details', { agent_name })).data.agent.failure;
    expect(await failureOf('unbuilt')).toMatchObject({
      cause: 'build',
      log_lines: expect.arrayContaining(['Error: terraform apply: exit status 1']),
    });
    expect(await failureOf('erred')).toMatchObject({
      cause: generation === 'chats' ? 'model' : 'agent',
      message: expect.stringContaining('rejected'),
    });
    expect((await failureOf('poor')).cause).toBe('quota');
  });

  test('the list leads with counts and attention, and shows pull requests', async () => {
    const { coder, call } = await fleetOn(generation);
    coder.seedAgent({ name: 'ticket-1', changes: { branch: 'b', pullRequest: 42 } });
    coder.seedAgent({ name: 'ticket-2', state: 'failed' });
    coder.seedAgent({ name: 'other' });
    const { data, text } = await call('list_agents', { name_pattern: 'Ticket-*' });
    expect(data).toMatchObject({
      counts: { idle: 1, failed: 1 },
      needs_attention: ['ticket-2'],
      total_count: 2,
    });
    expect(data.agents[0].pull_request_url).toMatch(/pull\/42$/);
    expect(text).toMatch(/^2 agents: 1 idle, 1 failed. 1 needs attention./);
  });

  // Coder's pages hold 1,000 chats and 200 workspaces, and tasks come in one.
  const count = generation === 'chats' ? 1010 : 410;
  test(`paging reaches each of ${count} agents`, async () => {
    const { coder, call } = await fleetOn(generation);
    coder.seedAgents(count);
    const names = new Set();
    for (let offset = 0; offset !== undefined;) {
      const { data } = await call('list_agents', { offset, limit: 200 });
      for (const { name } of data.agents) names.add(name);
      offset = data.next_offset;
    }
    expect(names.size).toBe(count);
  });

  test('the history pages from the newest', async () => {
    const { coder, call } = await fleetOn(generation);
    coder.seedAgent({ name: 'fix', turns: 3 });
    await call('send_agent_input', { ...fix, input: 'Latest' });
    const { data } = await call('show_agent_task_history', { ...fix, page_size: 2 });
    expect(data).toMatchObject({ has_next_page: true, has_previous_page: false });
    expect(data.tasks[0].message).toContain('Latest');
  });

  test("all of fleet-mcp's names work, and only --legacy-names lists the duplicates", async () => {
    const { call, runtime } = await fleetOn(generation);
    const calls = {
      list_agent_projects: {},
      list_agent_roles: { project: 'Web App' },
      create_agent: { name: 'fix', project: 'Web App', task: 'Go', role: 'coder' },
      show_agent: fix,
      list_agents: { status_filter: 'idle', project_filter: 'Web App' },
      start_agent_task: { ...fix, task_description: 'More' },
      cancel_agent_task: fix,
      show_agent_task_history: { ...fix, page: 1, page_size: 20 },
      show_agent_log: { ...fix, page: 1, page_size: 1 },
      restart_agent: fix,
      delete_agent: fix,
    };
    for (const [tool, args] of Object.entries(calls)) {
      expect((await call(tool, args)).error, tool).toBeUndefined();
      if (tool === 'create_agent') await call('wait_for_agents', { agent_names: ['fix'] });
    }
    const unlistedIn = ({ catalogue }) =>
      Object.keys(calls).filter((tool) => !catalogue.list(LOCAL_USER).some(({ name }) => name === tool));
    expect(unlistedIn(runtime)).toEqual(['create_agent', 'show_agent', 'start_agent_task', 'show_agent_log']);
    expect(unlistedIn((await fleetOn(generation, {}, { CODER_LEGACY_NAMES: 'true' })).runtime)).toEqual([]);
  });
});

test("a chat's changes have branch, review and the whole diff in parts", async () => {
  const { coder, call } = await fleetOn('chats');
  const diff = `diff --git a/a b/a\n${'+password = "example"\n'.repeat(2000)}`;
  coder.seedAgent({ name: 'fix', changes: { branch: 'fix', pullRequest: 7, changesRequested: true, diff } });
  const { data } = await call('get_agent_changes', fix);
  expect(data).toMatchObject({
    branch: 'fix',
    additions: 2000,
    pull_request: { number: 7, state: 'open', review: 'changes_requested' },
  });
  expect(data.diff + (await call('get_agent_changes', { ...fix, offset: data.next_offset })).data.diff).toBe(
    diff,
  );
  expect((await call('list_agents')).data.needs_attention).toEqual(['fix']);
});

test('a task has only the pull request that it reported', async () => {
  const { coder, call } = await fleetOn('tasks');
  coder.seedAgent({ name: 'fix', changes: { branch: 'fix', pullRequest: 7 } });
  coder.seedAgent({ name: 'mute' });
  expect(await call('get_agent_changes', fix)).toMatchObject({
    status: 'warning',
    data: { pull_request: { number: 7 }, diff: null },
  });
  expect(await call('get_agent_changes', { agent_name: 'mute' })).toMatchObject({
    status: 'warning',
    message: expect.stringContaining('for a task'),
    data: { pull_request: null, files: null, diff: null },
  });
});

test('details add the cost, and do without it when Coder fails to tell', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedAgent({ name: 'fix', turns: 2 });
  expect((await call('get_agent_details', fix)).data.agent.cost_usd).toBe(0.025);
  coder.inject({ kind: 'status', status: 500, path: '/cost' });
  expect(await call('get_agent_details', fix)).toMatchObject({
    status: 'warning',
    data: { agent: { status: 'idle' } },
  });
});

test('a cut through the token leaves no part of it', async () => {
  const { coder, call } = await fleetOn('chats');
  const across = (length) => 'word '.repeat(length / 5) + coder.token;
  const { chat } = coder.seedAgent({ name: 'fix', state: 'error' });
  Object.assign(chat, { summary: across(470), error: across(455) });
  coder.inject({ kind: 'status', status: 500, path: '/cost', message: across(570) });
  const { text, data } = await call('get_agent_details', fix);
  expect(data.agent.last_task).toMatch(/word \[redacted\]$/);
  expect(text).not.toContain(coder.token.slice(0, 14));
});

test("a restarted task's log comes from its start, though it has grown past the cursor", async () => {
  const { coder, call } = await fleetOn('tasks');
  const { task } = coder.seedAgent({ name: 'fix' });
  task.log[0].time = '2026-01-01T00:00:00Z';
  const { cursor } = (await call('get_agent_logs', fix)).data;
  task.log.length = 0;
  for (const input of ['one', 'two']) {
    task.begin(input);
    task.end('idle', 'Done');
  }
  const { status, data } = await call('get_agent_logs', { ...fix, cursor });
  expect([status, data.logs.map(({ id }) => id)]).toEqual(['warning', [3, 2, 1, 0]]);
  expect(await call('get_agent_logs', { ...fix, cursor: data.cursor })).toMatchObject({
    status: 'ok',
    data: { logs: [] },
  });
});
