import fs from 'node:fs';
import { sleep } from '@quarterdeck/base';
import { startSimulator } from '@quarterdeck/coder-simulator';
import { API_LEVEL, API_LEVEL_HEADER, COORDINATOR_HEADER } from '@quarterdeck/coordinator-protocol';
import {
  scriptedAgentCommand,
  serveHandlers,
  startBin,
  startSupervisord,
  temporaryFolder,
} from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { expect, onTestFinished, test } from 'vitest';
import { ApprovalPolicy } from '../src/approvals/policy.js';
import { calling, eventsOf, openAssistant } from './assistant.js';
import { useSharedTodos } from './shared-todos.js';

useSharedTodos();

const deleting = (...ids) => ids.map((id) => ['delete_todo', { id }]);

async function withTodos(script, env = {}) {
  const assistant = await openAssistant(script, env);
  for (const title of 'abcd') await assistant.tool('create_todo', { title });
  return {
    ...assistant,
    left: async () => (await assistant.tool('list_todos')).data.todos.map(({ title }) => title).join(''),
  };
}

test('two deletions go ahead in each turn', async () => {
  const { chat, left } = await withTodos(({ last }) =>
    last.role === 'tool' ? 'Done.' : { calls: deleting(...JSON.parse(last.content)) },
  );
  for (const message of ['[1,2]', '[3]'])
    expect((await chat({ message, thread_id: 't' })).all('approval_required')).toEqual([]);
  expect(await left()).toBe('d');
});

test('the third and fourth wait for one yes, which names them, works once and stops the clock', async () => {
  const { chat, left, request } = await withTodos(calling(...deleting(1, 2, 3, 4)), { REQUEST_TIMEOUT: '6' });
  const { all, done } = await chat('Clear', async () => {
    await sleep(6200);
    expect(await left()).toContain('cd');
    return true;
  });
  const [{ approval_id, ...question }] = all('approval_required');
  expect(question).toMatchObject({
    summary: 'Delete 2 more todos?',
    actions: [{ description: 'Delete todo 3 "c".', arguments: { id: 3 } }, { arguments: { id: 4 } }],
  });
  expect([done.success, await left()]).toEqual([true, '']);
  expect((await request(`/chat/approvals/${approval_id}`, { approved: true })).status).toBe(404);
});

test('ids count however they are written, and a no cannot be got round', async () => {
  const steps = [
    { calls: [['delete_todo', { ids: '[1, 2, 3]', dry_run: 'false' }]] },
    { calls: deleting(1, 99) },
    'Fine.',
  ];
  const { chat, left } = await withTodos(() => steps.shift());
  const { all } = await chat('Clear', () => false);
  expect(all('approval_required').map(({ summary }) => summary)).toEqual([
    'Delete 3 todos?',
    'Delete 1 more todo?',
  ]);
  expect(await left()).toBe('abcd');
});

test('undoing many asks as deleting many does, however the ids are written', async () => {
  const { chat, left } = await withTodos(calling(['undo_todo_change', { id: '4', ids: '1, 2' }]));
  expect((await chat('Undo', () => false)).all('approval_required')).toMatchObject([
    {
      summary: 'Undo the last change of 3 todos?',
      actions: [{ description: expect.stringMatching(/Undo adding todo 4 "d". That deletes it/) }],
    },
  ]);
  expect(await left()).toBe('abcd');
  await chat('Undo', () => true);
  expect(await left()).toBe('c');
});

test('an approved undo is refused if it would now take back another change', async () => {
  const { chat, left, tool } = await withTodos(calling(['undo_todo_change', { ids: [1, 2, 3] }]));
  await tool('update_todo', { ids: [1, 2, 3], priority: 'high' });
  await chat('Undo', async () => (await tool('undo_todo_change', { id: 1 })).success);
  expect([await left(), (await tool('list_todos', { priority: 'high' })).data.total_count]).toEqual([
    'abcd',
    2,
  ]);
});

test('undos and deletions share the two that are free', async () => {
  const undoing = (args) => ({ calls: [['undo_todo_change', args]] });
  const steps = [undoing({}), undoing({ id: 1 }), { calls: deleting(2) }, undoing({ id: 3 }), 'Fine.'];
  const { chat, left } = await withTodos(() => steps.shift());
  const { all } = await chat('Undo', () => false);
  expect(all('approval_required').map(({ summary }) => summary)).toEqual(['Undo the last change of 1 todo?']);
  expect(await left()).toBe('cd');
});

test('a question ends with its stream, or when nobody answers', async () => {
  const { request, left, logged } = await withTodos(calling(['delete_todo', { ids: [1, 2, 3] }]), {
    ASSISTANT_APPROVAL_TIMEOUT: '1',
  });
  let id;
  for await (const { data } of eventsOf(await request('/chat/stream', { message: 'Clear' })))
    if ((id = data.approval_id)) break;
  await expect.poll(() => logged('turn')).toMatchObject([{ outcome: 'cancelled' }]);
  expect((await request(`/chat/approvals/${id}`, { approved: true })).status).toBe(404);
  expect(await (await request('/chat/stream', { message: 'Clear' })).text()).toContain('did not answer');
  expect(await left()).toBe('abcd');
});

test('on another server a read is free and a change waits', async () => {
  const daemon = await startSupervisord({ programs: '[program:web]\ncommand=sleep 600\nstartsecs=0' });
  onTestFinished(daemon.stop);
  const { chat, tool } = await openAssistant(
    calling(['list_processes', {}], ['stop_process', { name: 'web' }]),
    daemon.env,
  );
  const state = async () =>
    (await tool('get_process_status', { name: 'web' }, 'supervisord-mcp')).data.process.state;
  await expect.poll(state).toBe('RUNNING');
  expect((await chat('Stop it', () => false)).all('approval_required')).toMatchObject([
    { actions: [{ server: 'supervisord-mcp', tool_name: 'stop_process', arguments: { name: 'web' } }] },
  ]);
  expect(await state()).toBe('RUNNING');
  await chat('Stop it', () => true);
  expect(await state()).toBe('STOPPED');
});

test("a deletion's approval says what is at risk, and a dry run needs none", async () => {
  const coder = await startSimulator();
  onTestFinished(coder.close);
  coder.seedAgent({ name: 'fix', state: 'busy', changes: { branch: 'fix', diff: 'diff --git a/a b/a\n' } });
  const calls = [true, false].map((dry_run) => ['delete_agent', { agent_name: 'fix', dry_run }]);
  const { chat } = await openAssistant(calling(...calls), {
    CODER_URL: coder.url,
    CODER_SESSION_TOKEN: coder.token,
  });
  expect((await chat('Clear up', () => false)).all('approval_required')).toMatchObject([
    {
      actions: [
        {
          description: expect.stringContaining(
            '\nDelete "fix". It is busy. It has changes with no pull request.',
          ),
        },
      ],
    },
  ]);
  expect(coder.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
});

test('the approval of a pattern says how many it reaches, also where not all have a row', async () => {
  const coder = await startSimulator();
  onTestFinished(coder.close);
  coder.seedAgents(200, { state: 'stopped' });
  const { chat } = await openAssistant(calling(['delete_agent', { name_pattern: '*' }]), {
    CODER_URL: coder.url,
    CODER_SESSION_TOKEN: coder.token,
  });
  const [{ actions }] = (await chat('Clear up', () => false)).all('approval_required');
  expect(actions[0].description).toContain('matches 200');
});

test('the first two deletions are made and stored at once, so that a no deletes nothing', async () => {
  const { chat, left, json } = await withTodos(calling(...deleting(1, 2, 3, 4)));
  await chat({ message: 'Clear', thread_id: 't' }, async () => {
    await expect.poll(left, { timeout: 5000 }).toBe('cd');
    await expect
      .poll(async () => (await json('/threads/t')).items.map(({ call }) => call?.status), { timeout: 5000 })
      .toEqual([undefined, 'completed', 'completed', 'in_progress', 'in_progress']);
    return false;
  });
  expect(await left()).toBe('cd');
  expect((await chat({ message: 'Again', thread_id: 't' }, () => false)).done.success).toBe(true);
});

test('a call whose turn is stopped at its question is stored as not made', async () => {
  const { request, json } = await withTodos(calling(['delete_todo', { ids: [1, 2, 3] }]));
  for await (const { data } of eventsOf(await request('/chat/stream', { message: 'Clear', thread_id: 't' })))
    if (data.approval_id) break;
  await expect
    .poll(async () => (await json('/threads/t')).items[1])
    .toMatchObject({
      call: { outcome: 'not_made', result: expect.stringContaining('nothing was done') },
      approval: { state: 'lapsed' },
      stopped: true,
    });
});

test('the approval of apply_config names the groups that it would start and stop', async () => {
  const daemon = await startSupervisord({ programs: '[program:web]\ncommand=sleep 600\nstartsecs=0' });
  onTestFinished(daemon.stop);
  const config = fs.readFileSync(daemon.configFile, 'utf8');
  fs.writeFileSync(daemon.configFile, config.replace('program:web', 'program:api'));
  const { chat } = await openAssistant(calling(['apply_config', {}]), daemon.env);
  const [{ actions }] = (await chat('Apply', () => false)).all('approval_required');
  expect(actions[0].description).toContain('\nAdd: api.\nStop and remove: web.');
});

test('the approval of delete_all_agent_sessions says whose sessions go, and how many there are', async () => {
  const QUARTERDECK_HOME = temporaryFolder();
  onTestFinished(
    () => startBin('orchestrator-mcp', ['local', 'stop', '--force'], { QUARTERDECK_HOME }).exited,
  );
  const { chat, tool } = await openAssistant(calling(['delete_all_agent_sessions', { confirm: true }]), {
    QUARTERDECK_HOME,
    AGENT_COMMAND: scriptedAgentCommand().join(' '),
  });
  const session = { agent_name: 'general', prompt: 'Hello', project_dir: temporaryFolder() };
  await tool('start_agent_session', session, 'orchestrator-mcp');
  const [{ actions }] = (await chat('Tidy up', () => false)).all('approval_required');
  expect(actions[0].description).toMatch(/whoever started it[^]*1 session in all/);
});

test.each([
  ['merge_agent_sessions', { session_ids: ['ses_1'], into: 'next' }, /Merge these sessions into "next"/],
  ['merge_agent_sessions', { session_ids: ['ses_1'], dry_run: true }, /runs their set-up and checks/],
  ['discard_agent_sessions', { session_ids: ['ses_1'], delete: true }, /ref keeps[^]*deleted for good/],
  ['publish_agent_session', { session_id: 'ses_1' }, /Push/],
  ['merge_agent_sessions', { merge_id: 'job_1' }, undefined],
  ['discard_agent_sessions', {}, undefined],
])('%s with %j sends nothing before a yes, unless it only reads', async (name, args, description) => {
  const sent = [];
  const server = { name: 'orchestrator-mcp', tools: [], call: (...call) => sent.push(call) };
  const tool = { name, inputSchema: { properties: { dry_run: {} } } };
  const { question } = await new ApprovalPolicy(() => ({})).review([{ callId: '1', server, tool, args }]);
  expect(question?.actions[0].description).toEqual(description && expect.stringMatching(description));
  expect(sent).toEqual([]);
});

test("an agent's request is answered only after a person has seen what it would allow", async () => {
  const ids = { request_id: 'req_1', session_id: 'ses_1', run_id: 'run_1' };
  const request = {
    ...ids,
    kind: 'permission',
    summary: 'git push',
    status: 'open',
    created_at: '',
    expires_at: '',
  };
  const headers = { [COORDINATOR_HEADER]: '1', [API_LEVEL_HEADER]: String(API_LEVEL) };
  const coordinator = await serveHandlers(
    http.get('*/health', () => HttpResponse.json({ status: 'healthy' }, { headers })),
    http.get('*/requests/req_1', () => HttpResponse.json({ request }, { headers })),
  );
  onTestFinished(() => coordinator.close());
  const { chat } = await openAssistant(
    calling(['answer_agent_request', { request_id: 'req_1', allow: true }]),
    {
      AGENT_ORCHESTRATOR_API_URL: coordinator.url,
    },
  );
  const [{ actions }] = (await chat('Let it', () => false)).all('approval_required');
  expect(actions[0].description).toContain('Allow this permission of session ses_1:\ngit push');
  expect(coordinator.requests.filter((line) => line.startsWith('POST'))).toEqual([]);
});

test('updates wait for a yes once a turn has changed more than ten todos, however the ids are written', async () => {
  const ids = Array.from({ length: 100 }, (_, index) => index + 1);
  const updating = (ids, priority) => ({ calls: [['update_todo', { ids, priority }]] });
  const steps = [
    updating(ids.join(', '), 'low'),
    'No.',
    updating(ids.slice(0, 10), 'low'),
    updating('[9, 10]', 'high'),
    updating([11], 'high'),
    'Done.',
  ];
  const { chat, tool } = await openAssistant(() => steps.shift());
  for (const half of [ids.slice(0, 50), ids.slice(50)])
    await tool('create_todos', { todos: half.map((id) => ({ title: `Todo ${id}` })) });
  const count = async (priority) => (await tool('list_todos', { priority })).data.total_count;
  expect((await chat('All', () => false)).all('approval_required')).toMatchObject([
    {
      summary: 'Change 100 todos?',
      actions: [{ description: expect.stringMatching(/and 80 more\).\npriority: "low"$/) }],
    },
  ]);
  expect(await count('low')).toBe(0);
  expect((await chat('Some', () => true)).all('approval_required')).toMatchObject([
    { summary: 'Change 1 more todo?' },
  ]);
  expect([await count('low'), await count('high')]).toEqual([8, 3]);
});

test('the approval of an action on processes names those that it reaches, and an unknown name is refused', async () => {
  const programs = ['web', 'worker', 'db'].map(
    (name) => `[program:${name}]\ncommand=sleep 600\nautostart=false`,
  );
  const daemon = await startSupervisord({ programs: programs.join('\n') });
  onTestFinished(daemon.stop);
  const { chat } = await openAssistant(
    calling(
      ['restart_process', { name: 'all' }],
      ['start_process', { name: 'w*' }],
      ['signal_process', { name: 'db', signal: 'HUP' }],
      ['stop_process', { name: 'wbe' }],
    ),
    daemon.env,
  );
  const { all } = await chat('Go', () => false);
  expect(
    all('approval_required')[0].actions.map((each) => [each.arguments, each.description.split('\n')[1]]),
  ).toEqual([
    [{ name: 'all' }, 'Restart 3 processes: db (STOPPED), web (STOPPED), worker (STOPPED).'],
    [{ name: 'w*' }, 'Start 2 processes: web (STOPPED), worker (STOPPED).'],
    [{ name: 'db', signal: 'HUP' }, 'Send the signal HUP to 1 process: db (STOPPED).'],
  ]);
  expect(all('tool_call').findLast(({ tool_name }) => tool_name === 'stop_process')).toMatchObject({
    outcome: 'error',
    result: expect.stringContaining('"wbe"'),
  });
});

test('a protected process is refused before anyone is asked', async () => {
  const daemon = await startSupervisord({ programs: '[program:db]\ncommand=sleep 600\nautostart=false' });
  onTestFinished(daemon.stop);
  const env = { ...daemon.env, SUPERVISORD_PROTECTED: 'db' };
  const { all } = await (await openAssistant(calling(['restart_process', { name: 'all' }]), env)).chat('Go');
  expect(all('approval_required')).toEqual([]);
  expect(all('tool_call').at(-1).result).toContain('protected by SUPERVISORD_PROTECTED');
});
