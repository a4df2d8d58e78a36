import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { newRepository, runBin } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { withAgents } from './agents.js';
import { calling, openAssistant } from './assistant.js';
import { poll } from './poll.js';

const statusOf = async ({ tool }, id) =>
  (await tool('list_todos', { ids: [id], status: 'all' })).data.todos[0].status;
const send = ({ tool }, args) => tool('send_todo_to_agent', args, 'orchestrator-mcp');

async function merge({ tool }, session_id) {
  await tool('get_agent_session_result', { session_id, timeout_seconds: 40 }, 'orchestrator-mcp');
  const { data } = await tool('merge_agent_sessions', { session_ids: [session_id] }, 'orchestrator-mcp');
  expect(data.results).toMatchObject([{ outcome: 'merged' }]);
}

test('a todo goes to one agent, and is completed once by the merge, also if the service was down', async () => {
  const env = withAgents();
  const project_dir = newRepository();
  const assistant = await openAssistant(calling(['send_todo_to_agent', { id: 2 }]), env);
  const { tool, chat } = assistant;
  await tool('create_todos', { todos: [{ title: 'write one.txt 1' }, { title: 'write two.txt 2' }] });
  expect((await send(assistant, { id: 1 })).error).toMatchObject({ code: 'invalid_input' });
  expect((await send(assistant, { id: 9, project_dir })).error).toMatchObject({ code: 'not_found' });
  const clicks = await Promise.all([1, 2].map(() => send(assistant, { id: 1, project_dir })));
  expect(clicks.map(({ error }) => error?.code).sort()).toEqual(['conflict', undefined]);
  expect(await statusOf(assistant, 1)).toBe('active');
  await merge(assistant, clicks.find(({ success }) => success).data.session_id);
  await poll(() => statusOf(assistant, 1)).toBe('completed');
  expect((await send(assistant, { id: 1 })).message).toBe('Todo 1 is completed.');
  await poll(() => assistant.logged('todo completed')).toHaveLength(1);
  await tool('update_todo', { id: 1, status: 'active' });

  // The folder is remembered, and the approval shows it.
  const [{ actions }] = (await chat('Send the second', () => true)).all('approval_required');
  expect(actions[0].description).toContain(
    `"write two.txt 2" to an agent, in a new worktree of ${project_dir}`,
  );
  const [{ session_id }] = (await tool('list_agent_sessions', { reference: 'todo:2' }, 'orchestrator-mcp'))
    .data.sessions;
  await tool('get_agent_session_result', { session_id, timeout_seconds: 40 }, 'orchestrator-mcp');
  expect((await send(assistant, { id: 2 })).message).toContain('awaits review');
  await assistant.close();
  await runBin('orchestrator-mcp', ['merge', session_id], env);
  expect(fs.readFileSync(`${project_dir}/two.txt`, 'utf8')).toBe('2');
  const again = await openAssistant(undefined, env);
  await poll(() => statusOf(again, 2)).toBe('completed');
  expect(await statusOf(again, 1)).toBe('active');

  // A merge with git counts too.
  await again.tool('create_todos', { todos: [{ title: 'write three.txt 3' }] });
  const third = { session_id: (await send(again, { id: 3 })).data.session_id, timeout_seconds: 40 };
  const { worktree } = (await again.tool('get_agent_session_result', third, 'orchestrator-mcp')).data;
  const git = (cwd, ...args) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { cwd });
  git(worktree.path, 'add', '.');
  git(worktree.path, 'commit', '-m', 'Three');
  git(project_dir, 'merge', worktree.branch);
  await poll(() => statusOf(again, 3)).toBe('completed');
});

test("nobody sends or completes another's todo, and sending takes both scopes", async () => {
  const project_dir = newRepository();
  const assistant = await openAssistant(undefined, { ...withAgents(), ASSISTANT_PROJECT_DIR: project_dir });
  const [alice, bob] = [await assistant.person('alice', ['write']), await assistant.person('bob', ['write'])];
  await alice.tool('create_todos', { todos: [{ title: 'Hers' }, { title: 'write hers.txt 2' }] });
  const narrow = await assistant.person('narrow', ['orchestrator:write', 'todo:read'], { owner: 'alice' });
  const refusals = await Promise.all([bob, assistant, narrow].map((person) => send(person, { id: 1 })));
  expect(refusals.map(({ error }) => error.code)).toEqual(['not_found', 'forbidden', 'forbidden']);

  const task = { prompt: 'write his.txt 1', reference: 'todo:1', worktree: true, project_dir };
  await merge(bob, (await bob.tool('start_agent_session', task, 'orchestrator-mcp')).data.session_id);
  await merge(alice, (await send(alice, { id: 2 })).data.session_id);
  await poll(() => statusOf(alice, 2)).toBe('completed');
  expect(await statusOf(alice, 1)).toBe('active');
});

test('no coordinator is started for someone who has had no session', async () => {
  const env = withAgents();
  const { json, tool } = await openAssistant(undefined, env);
  const merged = await tool(
    'list_agent_sessions',
    { merged_since: '2020-01-01T00:00:00Z' },
    'orchestrator-mcp',
  );
  expect(merged.data.sessions).toEqual([]);
  expect((await json('/api/inbox')).items).toEqual([]);
  expect(fs.readdirSync(env.QUARTERDECK_HOME).filter((name) => name.startsWith('orchestrator'))).toEqual([]);
});
