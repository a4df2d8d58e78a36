import { once } from 'node:events';
import http from 'node:http';
import { expect, test } from 'vitest';
import { calling, eventsOf, never, openAssistant, socketTo, TOKEN } from './assistant.js';
import { useSharedTodos } from './shared-todos.js';

useSharedTodos();

const authorization = `Bearer ${TOKEN}`;

test('token, Host and Origin rules hold on HTTP and on the socket', async () => {
  const { url } = await openAssistant(undefined, { MAX_CONCURRENT_CONNECTIONS: '1' });
  const statusOf = async (path, headers) =>
    (await once(http.get(url + path, { headers }), 'response'))[0].resume().statusCode;
  const refused = [
    [{}, 401],
    [{ authorization: 'Bearer wrong' }, 401],
    [{ authorization, host: 'other.example' }, 403],
    [{ authorization, origin: 'https://other.example' }, 403],
  ];
  for (const [headers, status] of refused) {
    for (const path of ['/threads', '/metrics', '/api/status'])
      expect(await statusOf(path, headers)).toBe(status);
    await expect(socketTo(url, { headers })).rejects.toThrow(String(status));
  }
  for (const path of ['/health', '/docs', '/']) expect(await statusOf(path, {})).toBe(200);
  await socketTo(url, {}, ['bearer', TOKEN]);
  await expect(socketTo(url)).rejects.toThrow('503');
});

test('CORS is for listed origins alone, on streams too', async () => {
  const origin = 'https://app.example';
  const { request } = await openAssistant(undefined, { ASSISTANT_CORS_ORIGINS: `${origin}/` });
  const allowed = async (...args) => (await request(...args)).headers.get('access-control-allow-origin');
  expect(
    await allowed('/chat/stream', undefined, { method: 'OPTIONS', headers: { origin, authorization: '' } }),
  ).toBe(origin);
  expect(await allowed('/chat/stream', { message: 'Hi' }, { headers: { origin } })).toBe(origin);
  expect(await allowed('/health', undefined, { headers: { origin: 'http://localhost:3000' } })).toBeNull();
});

test("the link's code buys a session, which is not the token and cannot be extended", async () => {
  const { link, json, request } = await openAssistant();
  const { token } = await json('/auth/session', { code: link.split('#code=')[1] });
  const statusWith = async (bearer) =>
    (await request('/api/status', undefined, { headers: { authorization: `Bearer ${bearer}` } })).status;
  expect([await statusWith(token), await statusWith(token.replace('session.', 'session.9'))]).toEqual([
    200, 401,
  ]);
  expect(link + token).not.toContain(TOKEN);
  expect((await request('/auth/session', { code: 'guess' })).status).toBe(401);
});

test("a turn's log line names its caller, who may be a browser", async () => {
  const { url, chat, json, logged } = await openAssistant();
  await chat('Hi');
  const { token } = await json('/auth/session', { code: TOKEN });
  const { send, next } = await socketTo(url, {}, ['bearer', token]);
  send('Hi');
  await next('done');
  await expect.poll(() => logged('turn').map(({ caller }) => caller)).toEqual(['shared-token', 'browser']);
});

test('a body is JSON whatever its Content-Type, and refusals keep their statuses and codes', async () => {
  const { request } = await openAssistant();
  for (const type of ['application/x-www-form-urlencoded', 'text/plain', 'application/json; charset=utf-8'])
    expect(
      (await request('/auth/session', { code: TOKEN }, { headers: { 'content-type': type } })).status,
    ).toBe(200);
  for (const [args, status, error_code] of [
    [['/threads', undefined, { headers: { authorization: '' } }], 401, 'UNAUTHORIZED'],
    [['/threads', undefined, { headers: { origin: 'https://other.example' } }], 403, 'FORBIDDEN'],
    [['/nowhere'], 404, 'NOT_FOUND'],
    [['/assets/none.js'], 404, 'NOT_FOUND'],
    [['/threads/none'], 404, 'THREAD_NOT_FOUND'],
    [['/chat/approvals/none', { approved: true }], 404, 'APPROVAL_NOT_FOUND'],
    [['/api/tools/none/none', {}], 404, 'SERVER_NOT_FOUND'],
    [['/threads?limit=0'], 422, 'INVALID_REQUEST'],
    [['/chat/stream', { message: 'Hi', escalate: true }], 422, 'NO_ESCALATION_MODEL'],
  ]) {
    const response = await request(...args);
    expect([response.status, await response.json(), response.headers.has('www-authenticate')]).toEqual([
      status,
      {
        error: expect.any(String),
        status: 'error',
        error_code,
        request_id: response.headers.get('x-request-id'),
      },
      status === 401,
    ]);
  }
});

test('a socket chats in one thread, approves and cancels', async () => {
  const script = (request) =>
    request.last.content === 'Hang' ? never() : calling(['delete_todo', { ids: [1, 2, 3] }])(request);
  const { url, tool, model } = await openAssistant(script);
  for (const title of 'abc') await tool('create_todo', { title });
  const { send, next } = await socketTo(url);
  send('Clear');
  const { approval_id } = await next('approval_required');
  send('Meanwhile');
  expect((await next('error')).error_code).toBe('THREAD_BUSY');
  send({ type: 'approval', approval_id, approved: true });
  const { thread_id, final_output } = await next('done');
  expect(final_output).toContain('Deleted 3 todos');
  send({ message: 'Hang' });
  await expect.poll(() => model.requests).toHaveLength(3);
  send({ type: 'cancel' });
  expect(await next('done')).toMatchObject({ success: false, thread_id });
});

test('ChatKit creates, continues, gets, lists and deletes a thread', async () => {
  const { request, json } = await openAssistant(({ last }) =>
    last.role === 'tool' ? 'Nothing.' : { calls: [['list_todos', {}]], after: 'Let me look.' },
  );
  const input = { content: [{ type: 'input_text', text: 'Hi' }], attachments: [], inference_options: {} };
  const stream = async (type, params) => {
    const events = [];
    for await (const { event, data } of eventsOf(await request('/chatkit', { type, params })))
      events.push({ event, ...data });
    return events;
  };
  const events = await stream('threads.create', { input });
  expect([...new Set(events.map(({ type, event }) => event ?? type))]).toEqual([
    'thread.created',
    'thread.item.done',
    'stream_options',
    'thread.item.added',
    'thread.item.updated',
    'progress_update',
  ]);
  expect(events.map(({ update }) => update?.delta).join('')).toBe(events.at(-1).item.content[0].text);
  const thread_id = events[0].thread.id;
  await stream('threads.add_user_message', { thread_id, input });
  const ask = (type, params) => json('/chatkit', { type, params });
  const { items } = await ask('threads.get_by_id', { thread_id });
  expect(items.data.map(({ type }) => type)).toEqual([
    'user_message',
    'assistant_message',
    'user_message',
    'assistant_message',
  ]);
  const { id, content } = events.at(-1).item;
  expect([items.data[1], content[0].text]).toMatchObject([{ id, content }, 'Let me look.\n\nNothing.']);
  expect(await ask('items.list', { thread_id, order: 'asc', limit: 1, after: items.data[0].id })).toEqual({
    data: [items.data[1]],
    has_more: true,
    after: items.data[1].id,
  });
  expect(await ask('threads.list', {})).toMatchObject({
    data: [{ id: thread_id, title: 'Hi' }],
    has_more: false,
  });
  expect(await ask('threads.update', { thread_id, title: ' Mine\n' })).toMatchObject({
    id: thread_id,
    title: 'Mine',
  });
  expect((await json(`/threads/${thread_id}`)).title).toBe('Mine');
  const attached = { thread_id, input: { ...input, attachments: ['atc_1'] } };
  expect((await ask('threads.add_user_message', attached)).error).toContain('Attachments are not supported');
  await ask('threads.delete', { thread_id });
  expect((await ask('threads.add_user_message', { thread_id, input })).error_code).toBe('THREAD_NOT_FOUND');
  for (const type of ['threads.retry_after_item', 'items.feedback', 'attachments.create'])
    expect((await ask(type, {})).error).toContain(`${type} is not supported`);
  expect((await ask('threads.fly', {})).error).toContain('threads.create');
});

test('every documented route exists, the docs load nothing, and metrics count turns', async () => {
  const { json, request, chat } = await openAssistant();
  const { paths } = await json('/openapi.json');
  for (const [path, methods] of Object.entries(paths).filter(([path]) => path !== '/ws/chat')) {
    for (const method of Object.keys(methods)) {
      const response = await request(path, method === 'post' ? {} : undefined, {
        method: method.toUpperCase(),
      });
      expect(await response.text(), path).not.toContain('no such route');
    }
  }
  expect((await json('/nowhere')).error).toContain('no such route');
  expect(await (await request('/docs')).text()).not.toMatch(/<script|<link|src=/);
  await chat('Hi');
  expect(await (await request('/metrics')).text()).toContain(
    'assistant_turn_duration_seconds_count{outcome="succeeded"} 1',
  );
});

test("a client that offers HTTP/2, as Java's does, is served over HTTP/1.1", async () => {
  const { url } = await openAssistant();
  const headers = {
    authorization,
    connection: 'Upgrade, HTTP2-Settings',
    upgrade: 'h2c',
    'http2-settings': '',
  };
  const post = async (more) => {
    const request = http.request(`${url}/chat/stream`, { method: 'POST', headers: { ...headers, ...more } });
    const [response] = await once(request.end('{"message": "Hi"}'), 'response');
    return [response.statusCode, (await response.toArray()).join('')];
  };
  expect(await post({})).toEqual([200, expect.stringContaining('"final_output":"Hello there."')]);
  expect(await post({ authorization: '' })).toEqual([401, expect.stringContaining('UNAUTHORIZED')]);
});
