import { startSimulator } from '@quarterdeck/coder-simulator';
import { sleep } from '@quarterdeck/mcp-core';
import { startSupervisord } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { calling, eventsOf, openAssistant } from './assistant.js';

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
  coder.seedAgent({ name: 'fix', state: 'busy', changes: { branch: 'fix' } });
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
