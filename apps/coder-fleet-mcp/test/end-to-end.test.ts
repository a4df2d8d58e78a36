import { GENERATIONS, WORKSPACE_SECRET } from '@quarterdeck/coder-simulator';
import { openServer } from '@quarterdeck/contract-suite';
import { describe, expect, onTestFinished, test } from 'vitest';
import { server } from '../src/server.js';
import { fleetOn } from './fleet.js';

const job = { name: 'fix', project: 'web-app', task: 'Fix it' };
const fix = { agent_name: 'fix' };

describe.each(Object.keys(GENERATIONS))('on %s', (generation) => {
  test("everyday workspaces and other people's agents are left alone", async () => {
    const { coder, call, writes } = await fleetOn(generation);
    coder.seedWorkspace({ name: 'desk' });
    coder.seedAgent({ name: 'theirs', owner: 'other' });
    coder.seedAgent({ name: 'fix-login' });
    expect((await call('list_agents')).data.agents).toMatchObject([{ name: 'fix-login' }]);
    for (const agent_name of ['desk', 'theirs', 'fix']) {
      const force = agent_name !== 'desk';
      expect((await call('delete_agent', { agent_name, force })).error.code).toBe('not_found');
      expect((await call('send_agent_input', { agent_name, input: 'go' })).error.code).toBe('not_found');
    }
    expect((await call('get_agent_details', fix)).error.hint).toContain('Nearest: fix-login.');
    expect(writes()).toEqual([]);
  });

  test('the list and the details agree on each state', async () => {
    const { coder, call } = await fleetOn(generation);
    const states = ['busy', 'disconnected', 'error', 'failed', 'idle', 'starting', 'stopped'];
    for (const state of states) coder.seedAgent({ name: state, state, outdated: true, preset: 'Operator' });
    const list = await call('list_agents');
    expect(list.data.agents.map(({ status }) => status)).toEqual(states.with(2, 'failed'));
    expect(list.text).not.toContain(WORKSPACE_SECRET);
    for (const agent of list.data.agents) {
      expect((await call('get_agent_details', { agent_name: agent.name })).data.agent).toMatchObject({
        ...agent,
        role: 'Operator',
      });
      if (!['idle', 'busy'].includes(agent.status)) expect(agent.status_reason).toMatch(/\w/);
    }
  });

  test('200 agents take a handful of requests, and one agent takes no list', async () => {
    const { coder, call } = await fleetOn(generation);
    coder.seedAgents(200, (index) => ({ outdated: index % 2 === 0 }));
    expect((await call('list_agents')).data.total_count).toBe(200);
    expect(coder.requests.splice(0).length).toBeLessThanOrEqual(12);
    await call('list_agents');
    expect(coder.requests.splice(0).length).toBeLessThanOrEqual(6);
    expect((await call('get_agent_details', { agent_name: 'agent-7' })).status).toBe('ok');
    const lists = coder.requests.filter(
      ({ path, query }) => /\/(workspaces|chats|tasks)$/.test(path) && !query.includes('label='),
    );
    expect(lists).toEqual([]);
  });
});

describe.each(['chats', 'tasks'])('under faults on %s', (generation) => {
  test('reads outlast outages, unknown states and missing fields', async () => {
    const { coder, call } = await fleetOn(generation);
    coder.seedAgent({ name: 'fix' });
    for (const kind of ['rate-limit', 'unavailable', 'html', 'drop-before']) {
      coder.inject({ kind, path: '/workspaces' });
      expect((await call('list_agents')).data.total_count).toBe(1);
    }
    coder.inject({ kind: 'unknown-enum', times: Infinity });
    expect((await call('list_agents')).data.agents[0].status_reason).toContain('unknown status');
    coder.clearFaults();
    coder.inject({
      kind: 'missing-fields',
      fields: ['count', 'job', 'resources', 'labels', 'created_at'],
      times: Infinity,
    });
    expect((await call('list_agents')).data.agents).toMatchObject([{ status: 'idle' }]);
  });

  test('adopt finishes a creation whose answer was lost, and nothing is sent twice', async () => {
    const { coder, call, writes } = await fleetOn(generation);
    coder.inject({ kind: 'drop-after', method: 'POST', path: /workspaces|tasks/ });
    expect((await call('create_agent_task', job)).error).toMatchObject({
      hint: expect.stringContaining('adopt'),
      retryable: false,
    });
    expect((await call('create_agent_task', job)).error.code).toBe('conflict');
    expect((await call('create_agent_task', { ...job, adopt: true })).success).toBe(true);
    expect((await call('create_agent_task', { ...job, adopt: true })).message).toContain('not sent again');
    expect(writes()).toHaveLength(generation === 'chats' ? 2 : 1);
  });

  test('a failed deletion is an error, and can be repeated', async () => {
    const { coder, call } = await fleetOn(generation);
    coder.seedAgent({ name: 'fix' });
    coder.failNextBuild({ message: 'volume in use' });
    expect((await call('delete_agent', fix)).error.message).toContain('volume in use');
    expect((await call('get_agent_details', fix)).data.agent.status).toBe('failed');
    expect((await call('delete_agent', fix)).data.status).toBe('deleted');
  });

  test('a long answer comes whole, in parts, without the token', async () => {
    const { coder, call } = await fleetOn(generation);
    const prose = 'é🙂 line\n'.repeat(9000);
    coder.seedAgent({ name: 'fix', answer: prose + coder.token });
    let [entry] = (await call('get_agent_logs', { ...fix, page_size: 100 })).data.logs;
    let text = entry.content;
    while (entry.next_offset) {
      [entry] = (
        await call('get_agent_logs', { ...fix, entry_id: entry.id, offset: entry.next_offset })
      ).data.logs;
      text += entry.content;
    }
    expect(text.includes(prose)).toBe(true);
    expect(text.includes(coder.token)).toBe(false);
  });
});

test('with both APIs on offer it lists both and creates a chat', async () => {
  const { coder, call } = await fleetOn('both');
  coder.seedAgent({ name: 'old', kind: 'task', state: 'busy' });
  expect((await call('create_agent_task', job)).data.agent).toMatchObject({ kind: 'chat', role: 'Coder' });
  expect((await call('list_agents')).data.agents).toMatchObject([{ name: 'fix' }, { name: 'old' }]);
  expect((await call('send_agent_input', { agent_name: 'old', input: 'go' })).error.code).toBe('conflict');
});

test('a chat that fails to start leaves a workspace that the reply names', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.inject({ kind: 'status', status: 400, message: 'Bad labels.', method: 'POST', path: '/chats' });
  expect((await call('create_agent_task', job)).message).toMatch(/workspace "fix" exists.*Bad labels/);
  expect((await call('create_agent_task', { ...job, adopt: true })).message).toContain('Adopted "fix"');
});

test('deleting a busy chat of someone else needs force, empties its queue and archives it last', async () => {
  const { coder, call, writes } = await fleetOn('chats');
  coder.seedAgent({ name: 'fix', state: 'busy', labels: {} });
  expect((await call('send_agent_input', { ...fix, input: 'next' })).data.queued).toBe(true);
  expect((await call('delete_agent', fix)).error.hint).toContain('force');
  expect((await call('delete_agent', { ...fix, force: true })).status).toBe('ok');
  expect(writes().map(({ method }) => method)).toEqual(['POST', 'DELETE', 'POST', 'POST', 'PATCH']);
  expect(writes().at(-1).status).toBe(204);
});

test('a deletion that outlasts the call is finished by the next', async () => {
  const { coder, call, writes } = await fleetOn('chats', { buildMs: 600_000 });
  await call('create_agent_task', job);
  coder.settle();
  expect(await call('delete_agent', { ...fix, timeout_seconds: 1 })).toMatchObject({
    status: 'warning',
    data: { status: 'deleting' },
  });
  coder.settle();
  expect(await call('delete_agent', fix)).toMatchObject({ status: 'ok', data: { status: 'deleted' } });
  expect(
    writes()
      .slice(2)
      .map(({ body }) => body),
  ).toEqual([{ transition: 'delete' }, { archived: true }]);
});

test('without a token it says where to get one', async () => {
  const { call, close } = openServer(server);
  onTestFinished(close);
  expect((await call('list_agents')).error).toMatchObject({
    code: 'not_configured',
    hint: expect.stringContaining('nx secrets coder-fleet-mcp'),
  });
});
