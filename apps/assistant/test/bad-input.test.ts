import { firstBadReply, SMALL_HEAP, startBin, startScriptedModel } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { clientOf, TOKEN } from './assistant.js';

const BODIES = {
  '/auth/session': { code: 'code' },
  '/chat/stream': { message: 'Hello', thread_id: 'thread' },
  '/chat/approvals/{id}': { approved: true },
  '/chatkit': { type: 'threads.get_by_id', params: { thread_id: 'thread' } },
};

test('the bundle refuses deep, huge and malformed JSON on every route, and goes on chatting', async () => {
  const model = await startScriptedModel(() => 'Hello there.');
  onTestFinished(model.close);
  const bin = startBin('quarterdeck-assistant', ['--port', '0'], {
    ...model.env,
    ...SMALL_HEAP,
    MCP_AUTH_TOKEN: TOKEN,
    MCP_SERVER_TIMEOUT: '30',
  });
  onTestFinished(() => bin.stop());
  const { url } = await bin.logLine('listening');
  const { json, chat, tool } = clientOf(url);

  const { paths } = await json('/openapi.json');
  expect(Object.keys(paths)).toEqual(expect.arrayContaining(Object.keys(BODIES)));
  const headers = { authorization: `Bearer ${TOKEN}` };
  const values = { server: 'todo-mcp', tool: 'create_todo' };
  for (const [seed, [path, operations]] of Object.entries(paths).entries()) {
    const address = url + path.replace(/\{(\w+)\}/g, (_, name) => values[name] ?? 'none');
    for (const method of Object.keys(operations).filter((name) => name !== 'get')) {
      const route = { method: method.toUpperCase(), url: address, body: BODIES[path] };
      expect(await firstBadReply(route, { seed, headers })).toBeUndefined();
    }
  }

  expect(model.requests).toEqual([]);
  expect((await tool('list_todos')).data.todos).toEqual([]);
  expect((await chat('Hello')).done.success).toBe(true);
});
