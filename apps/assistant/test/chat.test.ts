import { SIGNATURE, startPostgres } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { calling, eventsOf, never, openAssistant, TOKEN } from './assistant.js';
import { OWN_SERVERS, useSharedTodos } from './shared-todos.js';

useSharedTodos();

test('a sentence becomes a todo, with the events in order and one request id throughout', async () => {
  const { chat, tool, model, logged } = await openAssistant(
    calling(['create_todo', { title: 'Call the dentist', due_date: '2099-01-02T09:00' }]),
    OWN_SERVERS,
  );
  const { response, events, all, done } = await chat({
    message: ' remind\0 me\n\n to call ',
    request_id: 'req-1',
    time_zone: 'Asia/Tokyo',
  });
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': 'text/event-stream',
    'cache-control': 'no-cache',
    'x-request-id': 'req-1',
  });
  expect([...new Set(events.map(({ event }) => event))]).toEqual([
    'thinking',
    'tool_call',
    'response_delta',
    'done',
  ]);
  expect(all('tool_call').map(({ status }) => status)).toEqual(['in_progress', 'completed']);
  expect(
    all('response_delta')
      .map(({ delta }) => delta)
      .join(''),
  ).toBe(done.final_output);
  expect(done).toMatchObject({
    success: true,
    tools_called: ['create_todo'],
    thread_id: expect.stringMatching(/^thread_/),
  });
  expect((await tool('list_todos')).data.todos).toMatchObject([
    { title: 'Call the dentist', due_date: '2099-01-02T00:00:00.000Z' },
  ]);

  const [system, user] = model.requests[0].messages;
  expect(system.content).toMatch(/day, \d{4}-\d\d-\d\d, \d\d:\d\d in their time zone, Asia\/Tokyo/);
  expect(user.content).toBe(' remind me\n\n to call');
  await expect
    .poll(() => ['audit', 'tool call', 'turn'].map((msg) => logged(msg)[0]?.request_id))
    .toEqual(['req-1', 'req-1', 'req-1']);
});

test('a tool that fails, is unknown or gets no JSON shows as failed, and the model hears why', async () => {
  const broken = {
    delta: { tool_calls: [{ function: { name: 'list_todos', arguments: '{"a' }, extra_content: SIGNATURE }] },
    finish_reason: 'stop',
  };
  const steps = [
    {
      calls: [
        ['update_todo', { id: 9, title: 'x' }],
        ['fly', {}],
      ],
    },
    { pieces: [broken] },
    'Sorry.',
    'Yes.',
  ];
  const { chat, model } = await openAssistant(() => steps.shift());
  const { all, done } = await chat('Go');
  expect(
    all('tool_call')
      .filter(({ status }) => status === 'failed')
      .map(({ tool_name }) => tool_name)
      .sort(),
  ).toEqual(['fly', 'list_todos', 'update_todo']);
  expect(JSON.stringify(model.requests[1].messages)).toContain('No todo has the id 9');
  expect(done).toMatchObject({ success: true, final_output: 'Sorry.' });
  expect((await chat({ message: 'Still there?', thread_id: done.thread_id })).done.success).toBe(true);
});

test('a model that never gets its arguments right is stopped', async () => {
  const { chat } = await openAssistant(() => ({ calls: [['create_todo', {}]] }));
  expect((await chat('Go')).error.error_type).toBe('invalid_tool_arguments');
});

test.each(['SQLite', 'PostgreSQL'])(
  'on %s a thread survives a restart, signatures included',
  async (engine) => {
    const postgres = engine === 'PostgreSQL' && (await startPostgres());
    if (postgres) onTestFinished(postgres.stop);
    const database = postgres ? { DATABASE_URL: await postgres.createDatabase() } : {};
    const first = await openAssistant(
      calling(['create_todo', { title: 'a' }], ['create_todo', { title: 'b' }]),
      database,
    );
    await first.chat({ message: 'Add a and b', thread_id: 'mine' });
    await first.close();

    const { chat, json, request, model } = await openAssistant(() => 'Two.', {
      ...database,
      QUARTERDECK_HOME: first.env.QUARTERDECK_HOME,
    });
    expect((await chat({ message: 'How many?', thread_id: 'mine' })).done.success).toBe(true);
    expect(model.requests[0].messages.map(({ role }) => role)).toEqual([
      'system',
      'user',
      'assistant',
      'tool',
      'tool',
      'assistant',
      'user',
    ]);
    expect(model.requests[0].messages[2].tool_calls.map(({ extra_content }) => extra_content)).toEqual([
      SIGNATURE,
      undefined,
    ]);
    expect((await json('/threads/mine')).items.map(({ type }) => type)).toEqual([
      'user',
      'tool',
      'tool',
      'assistant',
      'user',
      'assistant',
    ]);

    await chat({ message: 'Another', thread_id: 'other' });
    expect(await json('/threads?limit=1')).toMatchObject({
      data: [{ title: 'Another' }],
      has_more: true,
      after: 'other',
    });
    expect(await json('/threads?after=other')).toMatchObject({
      data: [{ title: 'Add a and b' }],
      has_more: false,
    });
    expect((await request('/threads/mine', undefined, { method: 'DELETE' })).status).toBe(204);
    expect((await request('/threads/mine')).status).toBe(404);
  },
);

test('what a person and the model wrote is passed on and stored as written, secrets or not', async () => {
  const message = `apt install postgresql; use postgres://me:hunter2@db/x, password=abc123 and ${TOKEN}`;
  const { chat, json, model } = await openAssistant(({ last }) => last.content, {
    GEMINI_API_KEY: 'postgres',
  });
  const { done } = await chat({ message, thread_id: 't' });
  const { title, items } = await json('/threads/t');
  expect([model.requests[0].last.content, done.final_output, ...items.map(({ text }) => text)]).toEqual(
    Array(4).fill(message),
  );
  expect(title).toContain(message.slice(0, 70));
});

test('a long thread is trimmed for the model, and stays whole for the person', async () => {
  const { chat, json, model } = await openAssistant(() => 'x'.repeat(40), { ASSISTANT_HISTORY_CHARS: '100' });
  for (const message of ['one', 'two', 'three', 'four']) await chat({ message, thread_id: 't' });
  expect(
    model.requests[3].messages.filter(({ role }) => role === 'user').map(({ content }) => content),
  ).toEqual(['two', 'three', 'four']);
  expect((await json('/threads/t')).items).toHaveLength(8);
});

test('a client that disconnects cancels its run, and what was said is kept', async () => {
  const replies = [{ pieces: ['So far', never()] }, 'Again.'];
  const { request, json, chat, model } = await openAssistant(() => replies.shift());
  for await (const { event } of eventsOf(await request('/chat/stream', { message: 'Go', thread_id: 't' }))) {
    if (event !== 'response_delta') continue;
    expect((await json('/chat/stream', { message: 'Me too', thread_id: 't' })).error_code).toBe(
      'THREAD_BUSY',
    );
    break;
  }
  await model.requests[0].closed;
  await chat({ message: 'Go on', thread_id: 't' });
  expect((await json('/threads/t')).items.map(({ text }) => text)).toEqual([
    'Go',
    'So far',
    'Go on',
    'Again.',
  ]);
  expect((await json('/health')).circuit_breakers.gemini_api.failure_count).toBe(0);
});

test('a request that was stopped unanswered is not left open for the model', async () => {
  const replies = [{ pieces: [never()] }, 'Hello.', 'Again.'];
  const { request, chat, model } = await openAssistant(() => replies.shift());
  const response = await request('/chat/stream', { message: 'Delete it all', thread_id: 't' });
  await expect.poll(() => model.requests.length).toBe(1);
  await response.body.cancel();
  await model.requests[0].closed;
  for (const message of ['Hi', 'More']) await chat({ message, thread_id: 't' });
  expect(model.requests[2].messages.slice(1).map(({ content }) => JSON.stringify(content))).toEqual(
    ['Delete it all', 'leave it unless', 'Hi', 'Hello.', 'More'].map((text) => expect.stringContaining(text)),
  );
});

test('the stronger model answers only the turn that asks for it', async () => {
  const { chat, model } = await openAssistant(() => 'Yes.', { GEMINI_ESCALATION_MODEL: 'strong' });
  for (const body of [
    { message: 'Hi', escalate: true },
    { message: "Don't use the stronger model" },
    { message: 'Use the stronger model: why?' },
  ])
    await chat({ ...body, thread_id: 't' });
  expect(model.requests.map(({ model, reasoning_effort }) => [model, reasoning_effort])).toEqual([
    ['strong', undefined],
    ['gemini-3.8-flash', 'low'],
    ['strong', undefined],
  ]);
});

test('bad bodies are refused before any stream', async () => {
  const { request, chat, model } = await openAssistant();
  const bodies = [
    {},
    [],
    { message: ' \n\0' },
    { message: 'x'.repeat(5001) },
    { message: 'x', time_zone: 'Mars' },
    { message: 'x', request_id: 'a\nb' },
    { message: 'x', escalate: true },
  ];
  for (const body of [...bodies.map((body) => JSON.stringify(body)), '{']) {
    const response = await request('/chat/stream', {}, { body });
    expect([response.status, Object.keys(await response.json())]).toEqual([
      422,
      ['error', 'status', 'error_code', 'request_id'],
    ]);
  }
  expect(model.requests).toEqual([]);
  expect((await chat('🙂'.repeat(5000))).done.success).toBe(true);
});

test('a thread store that cannot be opened refuses the turn, and says what to set', async () => {
  const { json } = await openAssistant(undefined, { ASSISTANT_DATABASE_URL: 'mysql://elsewhere' });
  expect(await json('/chat/stream', { message: 'Hi' })).toMatchObject({
    error_code: 'STREAM_INITIALIZATION_FAILED',
    error: expect.stringContaining('ASSISTANT_DATABASE_URL'),
  });
  expect((await json('/threads')).error_code).toBe('SERVICE_UNAVAILABLE');
});

test('100 streams at once keep their own events, and the 101st is refused', async () => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const { chat, request, model, tool } = await openAssistant(
    async ({ last, messages }) => {
      if (last.role === 'tool') return `This is ${messages[1].content} speaking`;
      await released;
      return { calls: [['create_todo', { title: last.content }]] };
    },
    { REQUEST_TIMEOUT: '55' },
  );
  const names = Array.from({ length: 100 }, (_, index) => `client-${index}`);
  const turns = Promise.all(names.map((name) => chat(name)));
  await expect.poll(() => model.requests.length).toBe(100);
  const refused = await request('/chat/stream', { message: 'One more' });
  expect([refused.status, (await refused.json()).error]).toEqual([
    503,
    expect.stringContaining('MAX_CONCURRENT_CONNECTIONS'),
  ]);
  release();
  for (const [index, { events, done }] of (await turns).entries()) {
    expect(done).toMatchObject({ success: true, final_output: `This is ${names[index]} speaking` });
    expect(new Set(JSON.stringify(events).match(/client-\d+/g))).toEqual(new Set([names[index]]));
  }
  expect((await tool('list_todos')).data.total_count).toBe(100);
  expect((await chat('Room again')).done.success).toBe(true);
});

test("several todos are added in the person's zone, by a model that is told how", async () => {
  const todos = [
    { title: 'Stretch', due_date: '6 May 2099 9am', recurrence: 'every day' },
    { title: 'Milk' },
  ];
  const { chat, tool, model } = await openAssistant(({ last }) =>
    last.role === 'tool' ? 'Done.' : { calls: [['create_todos', { todos }]] },
  );
  expect((await chat({ message: 'Plan', time_zone: 'Asia/Tokyo' })).done.success).toBe(true);
  expect((await tool('list_todos')).data.todos[0].due_date).toBe('2099-05-06T00:00:00.000Z');
  const [{ messages, tools }] = model.requests;
  expect(messages[0].content).toMatch(/own words[^]*create_todos[^]*add_tags[^]*completed_from[^]*undo_todo/);
  expect(tools.find((each) => each.function.name === 'create_todos').function.parameters).toMatchObject({
    properties: {
      todos: {
        items: {
          required: ['title'],
          properties: { blocked_by: { type: 'array', items: { type: 'integer' } } },
        },
      },
    },
  });
});
