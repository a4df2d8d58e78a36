import { startBin, startSupervisord } from '@quarterdeck/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ToolServer } from '../src/servers/tool-server.js';
import { openAssistant, TOKEN } from './assistant.js';
import { poll } from './poll.js';
import { useSharedTodos } from './shared-todos.js';

useSharedTodos();

const OVERDUE = { due_date: '2020-01-01' };

test('the inbox is ordered across servers, and keeps the items of one that freezes, marked', async () => {
  const daemon = await startSupervisord({ programs: '[program:mailer]\ncommand=false\nstartretries=0' });
  onTestFinished(daemon.stop);
  const server = startBin('supervisord-mcp', ['--http', '--port', '0'], {
    ...daemon.env,
    MCP_AUTH_TOKEN: TOKEN,
  });
  const { url, pid } = await server.logLine('listening');
  onTestFinished(() => server.stop());
  const { json, tool } = await openAssistant(undefined, { ASSISTANT_MCP_SERVERS: `supervisord-mcp=${url}` });
  await tool('create_todos', { todos: [{ title: 'Late', ...OVERDUE }, { title: 'Whenever' }] });
  const inboxWith = (state) => ({
    items: [
      { server: 'supervisord-mcp', kind: 'process_down' },
      { server: 'todo-mcp', kind: 'todo_overdue' },
    ],
    sources: [
      { server: 'todo-mcp', state: 'ok' },
      { server: 'supervisord-mcp', count: 1, ...state },
    ],
  });
  await poll(() => json('/api/inbox')).toMatchObject(inboxWith({ state: 'ok' }));

  process.kill(pid, 'SIGSTOP');
  onTestFinished(() => void process.kill(pid, 'SIGCONT'));
  const problem = { message: expect.stringContaining('has not answered') };
  expect(await json('/api/reads/supervisord-mcp/list_processes', {})).toMatchObject({
    ...problem,
    is_pending: true,
  });
  await poll(() => json('/api/inbox')).toMatchObject(inboxWith({ state: 'unavailable', problem }));
  process.kill(pid, 'SIGCONT');
  await poll(() => json('/api/inbox?fresh=true')).toMatchObject(inboxWith({ state: 'ok' }));

  await daemon.stop();
  const down = { state: 'unavailable', problem: { message: expect.stringContaining('supervisord') } };
  await poll(() => json('/api/inbox?fresh=true')).toMatchObject(inboxWith(down));
});

test('the inbox has every page of a server, and only what is its reader’s', async () => {
  const { json, tool, person } = await openAssistant();
  const todos = Array.from({ length: 100 }, (_, number) => ({ title: `Late ${number}`, ...OVERDUE }));
  for (let batch = 0; batch < 11; batch++) await tool('create_todos', { todos });
  // The inbox answers without a server that is slow, and has its items the next time.
  await poll(() => json('/api/inbox?limit=2')).toMatchObject({ items: [{}, {}], total_count: 1100 });
  const alice = await person('alice', ['todo:read']);
  await poll(() => alice.json('/api/inbox')).toMatchObject({
    items: [],
    sources: [{ server: 'todo-mcp', state: 'ok' }],
  });
});

test('callers with equal rights share a read, until something changes; a change is refused there', async () => {
  const { json, tool, person } = await openAssistant();
  const read = (client = json) => client('/api/reads/todo-mcp/list_todos', {});
  await poll(async () => (await read()).success).toBe(true);
  await tool('create_todo', { title: 'New' });
  const call = vi.spyOn(ToolServer.prototype, 'call');
  onTestFinished(() => call.mockRestore());
  const replies = await Promise.all(Array.from({ length: 10 }, () => read()));
  expect(replies.map(({ data }) => data.total_count)).toEqual(Array(10).fill(1));
  expect(call).toHaveBeenCalledTimes(1);
  expect((await read((await person('alice', ['read'])).json)).data.total_count).toBe(0);
  expect((await json('/api/reads/todo-mcp/delete_todo', { id: 1 })).message).toContain(
    'not a tool that only reads',
  );
  expect((await tool('list_todos')).data.total_count).toBe(1);
});
