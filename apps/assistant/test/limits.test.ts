import { connect } from '@quarterdeck/contract-suite';
import { loadSqlite } from '@quarterdeck/database';
import { serveHandlers, SIGNATURE } from '@quarterdeck/testing';
import fc from 'fast-check';
import { http, HttpResponse } from 'msw';
import { expect, onTestFinished, test } from 'vitest';
import { calling, openAssistant, socketTo, TOKEN } from './assistant.js';
import { useSharedTodos } from './shared-todos.js';

useSharedTodos();

const nested = (levels) => '['.repeat(levels) + ']'.repeat(levels);
const failuresOf = async ({ json }) =>
  Object.values((await json('/health')).circuit_breakers).map(({ failure_count }) => failure_count);

test('deep, huge and malformed bodies get a short refusal on every route that takes one', async () => {
  const assistant = await openAssistant();
  const { paths } = await assistant.json('/openapi.json');
  const routes = Object.keys(paths)
    .filter((path) => paths[path].post)
    .map((path) => path.replace('{server}/{tool}', 'todo-mcp/create_todo'));
  expect(routes).toContain('/chat/turns');
  const field = fc.constantFrom('message', 'params', 'code', 'approved', 'tags');
  const deep = fc.tuple(field, fc.integer({ min: 200, max: 200_000 }));
  const bodies = fc.oneof(
    { weight: 4, arbitrary: deep.map(([name, levels]) => [`{"${name}":${nested(levels)}}`, 422]) },
    { weight: 4, arbitrary: fc.json().map((text) => [`{"message":${text}`, 422]) },
    { weight: 1, arbitrary: fc.constant([`{"message":"${'x'.repeat(4_200_000)}"}`, 413]) },
    { weight: 1, arbitrary: fc.constantFrom(['', 422], [Buffer.from('{"message":"\xe4"}', 'latin1'), 422]) },
  );
  const property = fc.asyncProperty(bodies, async ([body, status]) => {
    for (const route of routes) {
      const response = await assistant.request(route, {}, { body });
      const text = await response.text();
      expect([response.status, JSON.parse(text).error_code, text.length < 300], route).toEqual([
        status,
        status === 413 ? 'TOO_LARGE' : 'INVALID_REQUEST',
        true,
      ]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
  expect([await failuresOf(assistant), assistant.model.requests]).toEqual([[0, 0], []]);
});

test.each(['stdio', 'http'])(
  "over %s, a board call's mistakes count against no server",
  async (transport) => {
    const server =
      transport === 'http' && (await connect('todo-mcp', { transport, env: { MCP_AUTH_TOKEN: TOKEN } }));
    if (server) onTestFinished(server.close);
    const assistant = await openAssistant(
      undefined,
      server ? { ASSISTANT_MCP_SERVERS: `todo-mcp=${server.url}` } : {},
    );
    for (const [tool, body, code] of [
      ['create_todo', `{"tags":${nested(150)}}`, 'invalid_input'],
      ['create_todo', `{"title":"a","tags":"${nested(5000)}"}`, 'invalid_input'],
      // Each of these numbers is four times as long when it is sent on.
      ['create_todo', `{"tags":[${'1e20,'.repeat(200_000)}1]}`, 'limit_exceeded'],
      ['create_todo', `{"title":"${'x'.repeat(4 * 1024 * 1024 - 20)}"}`, 'limit_exceeded'],
      ['fly', '{}', 'invalid_input'],
    ]) {
      const response = await assistant.request(`/api/tools/todo-mcp/${tool}`, {}, { body });
      expect([(await response.json()).error.code, await failuresOf(assistant)]).toEqual([code, [0, 0]]);
    }
  },
);

test("a server's 413 and its deep reply fail only their own call", async () => {
  const server = await serveHandlers(
    http.get('*/mcp', () => new HttpResponse(null, { status: 405 })),
    http.post('*/mcp', async ({ request }) => {
      const { id, method, params } = await request.json();
      if (id === undefined) return new HttpResponse(null, { status: 202 });
      if (params?.name === 'large') return new HttpResponse(null, { status: 413 });
      const result = {
        initialize: JSON.stringify({ ...params, serverInfo: params?.clientInfo }),
        'tools/list': '{"tools":[{"name":"deep","inputSchema":{"type":"object"}}]}',
        'tools/call': `{"content":[],"structuredContent":{"success":true,"data":${nested(50_000)}}}`,
      }[method];
      return new HttpResponse(`{"jsonrpc":"2.0","id":${id},"result":${result}}`, {
        headers: { 'content-type': 'application/json' },
      });
    }),
  );
  onTestFinished(server.close);
  const assistant = await openAssistant(undefined, { ASSISTANT_MCP_SERVERS: `todo-mcp=${server.url}/mcp` });
  for (const [tool, code] of Object.entries({ large: 'limit_exceeded', deep: 'upstream' }))
    expect([(await assistant.tool(tool)).error.code, await failuresOf(assistant)]).toEqual([code, [0, 0]]);
});

test('a deep message on the socket is refused, and the socket goes on', async () => {
  const { url, model } = await openAssistant();
  const { send, next } = await socketTo(url);
  for (const levels of [250, 100_000]) {
    send(`{"message":"Hi","more":${nested(levels)}}`);
    expect(await next('error')).toMatchObject({
      error_type: 'refused',
      error_code: 'INVALID_REQUEST',
      message: expect.stringContaining('200 levels'),
    });
  }
  send('{ is only a bracket');
  expect((await next('done')).success).toBe(true);
  expect(model.requests.map(({ last }) => last.content)).toEqual(['{ is only a bracket']);
});

test('deep or huge arguments from the model fail their call, and the model hears why', async () => {
  let text;
  const call = () => ({ function: { name: 'create_todo', arguments: text }, extra_content: SIGNATURE });
  const assistant = await openAssistant(({ last }) =>
    last.role === 'tool'
      ? last.content
      : { pieces: [{ delta: { tool_calls: [call()] }, finish_reason: 'stop' }] },
  );
  const tooDeep = /invalid_input.*100 levels/;
  for (const [value, words] of [
    ...[150, 3000, 100_000].map((levels) => [nested(levels), tooDeep]),
    [`"${'x'.repeat(4_200_000)}"`, /limit_exceeded.*4 MB/],
  ]) {
    text = `{"title":"a","tags":${value}}`;
    const { done, all } = await assistant.chat({ message: 'Go', thread_id: 't' });
    expect([done.final_output, all('tool_call').at(-1).status]).toEqual([
      expect.stringMatching(words),
      'failed',
    ]);
  }
  expect((await assistant.json('/threads/t')).items).toHaveLength(12);
  expect(await failuresOf(assistant)).toEqual([0, 0]);
});

test("whatever the model's stream holds, the turn ends with done and counts no outage", async () => {
  let reply;
  const model = await serveHandlers(http.post('*/chat/completions', () => reply()));
  onTestFinished(model.close);
  const assistant = await openAssistant(undefined, {
    GEMINI_BASE_URL: model.url,
    QUARTERDECK_MAX_RESPONSE_MB: '1',
  });
  const deep = nested(50_000);
  const delta = (json) => `data: {"choices":[{"delta":${json},"finish_reason":"stop"}]}\n\n`;
  for (const [body, words, status = 200] of [
    [delta(`{"tool_calls":[{"function":{"name":"list_todos"},"extra_content":${deep}}]}`), '200 levels'],
    [delta(`{"content":${deep}}`), '200 levels'],
    [`data: {"error":${deep}}\n\n`, '200 levels'],
    [`{"error":${deep}}`, 'answered 400', 400],
    [delta('{"content":{"a":1}}'), 'unknown shape'],
    ['data: null\n\n', 'unknown shape'],
    ['data: {"error":{"code":400,"message":"See postgres://me:hunter2@db/x."}}', 'me:[redacted]@db'],
    [delta(`{"content":"${'x'.repeat(1_100_000)}"}`), 'QUARTERDECK_MAX_RESPONSE_MB'],
  ]) {
    reply = () => new HttpResponse(body, { status });
    const { error, events } = await assistant.chat('Go');
    expect([error, events.at(-1).event, await failuresOf(assistant)]).toMatchObject([
      { error_type: 'gemini_api_error', message: expect.stringContaining(words) },
      'done',
      [0, 0],
    ]);
  }
});

test('a thread that already holds a deep item opens and goes on, and its row stays as it is', async () => {
  const assistant = await openAssistant(calling(['list_todos', { status: 'all' }]));
  await assistant.chat({ message: 'List', thread_id: 't' });
  const Sqlite = await loadSqlite();
  const database = new Sqlite(`${assistant.env.QUARTERDECK_HOME}/assistant.db`);
  onTestFinished(() => void database.close());
  const deep = nested(20_000);
  const replace = database.prepare('update items set item = replace(item, ?, ?)');
  replace.run('"status":"all"', `"status":${deep}`);
  replace.run('\\"all\\"', deep);

  const { items } = await assistant.json('/threads/t');
  expect(JSON.stringify(items[1].call.arguments)).toContain('nested too deeply');
  const viaChatKit = await assistant.json('/chatkit', {
    type: 'threads.get_by_id',
    params: { thread_id: 't' },
  });
  expect(viaChatKit.items.data).toHaveLength(2);
  expect((await assistant.chat({ message: 'Again', thread_id: 't' })).done.success).toBe(true);
  expect(database.prepare('select item from items').all()[1].item).toContain(`"status":${deep}`);
});
