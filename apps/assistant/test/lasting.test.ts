import { once } from 'node:events';
import { connect } from '@quarterdeck/contract-suite';
import { loadSqlite } from '@quarterdeck/database';
import { SIGNATURE, startPostgres, startScriptedModel, temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { AssistantDatabase } from '../src/database.js';
import { calling, eventsOf, never, openAssistant, settingsOf, TOKEN } from './assistant.js';
import { useSharedTodos } from './shared-todos.js';
import { answer, approvalIn, begin, follow, slowToStop, startBuilt, stop, threadWhen } from './threads.js';

useSharedTodos();

const clearing = calling(['create_todo', { title: 'd' }], ['delete_todo', { ids: [1, 2, 3] }]);
const addTodos = ({ tool }) => tool('create_todos', { todos: [...'abc'].map((title) => ({ title })) });
const titles = async ({ tool }) => (await tool('list_todos')).data.todos.map(({ title }) => title).join('');

const untilStopping = ({ tool }) =>
  expect
    .poll(
      async () => (await tool('get_process_status', { name: 'slow' }, 'supervisord-mcp')).data.process.state,
    )
    .toBe('STOPPING');

/** The thread, once the call before the approval has ended as well. */
async function waitingBehindCall(client, id) {
  await expect.poll(async () => (await client.json(`/threads/${id}`)).items[1]?.call.outcome).toBe('ok');
  return threadWhen('waiting', client, id);
}

test('a turn needs no connection, and a second tab sees it, stops it and shows what is stored', async () => {
  let goOn;
  const held = new Promise((resolve) => (goOn = resolve));
  const assistant = await openAssistant(() => ({ pieces: ['So far', held, ' and more', never()] }));
  const message = 'Do this:\n\n- one\n    indented';
  const id = await begin(assistant, `\n${message}\n`);
  const tab = await follow(assistant, id);
  await expect.poll(() => tab.thread.items[1]?.text).toBe('So far');
  goOn();
  await expect.poll(() => tab.frames.at(-1).data.changes).toMatchObject([{ append: ' and more' }]);
  expect(tab.thread).toMatchObject({ turn: 'running', title: 'Do this: - one indented' });
  expect((await assistant.json('/chat/turns', { message: 'Hi', thread_id: id })).error_code).toBe(
    'THREAD_BUSY',
  );

  expect((await stop(assistant, id)).status).toBe(204);
  await assistant.model.requests[0].closed;
  const stored = await assistant.json(`/threads/${id}`);
  expect(stored.items).toMatchObject([{ text: message }, { text: 'So far and more', stopped: true }]);
  expect(assistant.model.requests[0].last.content).toBe(message);
  await expect.poll(() => tab.thread).toEqual(stored);

  await assistant.request(`/threads/${id}`, { title: 'Mine' }, { method: 'PATCH' });
  await expect.poll(() => tab.thread.title).toBe('Mine');
  await assistant.request(`/threads/${id}`, undefined, { method: 'DELETE' });
  await expect.poll(() => tab.frames.at(-1).event).toBe('gone');
  expect((await assistant.json('/chat/turns', { message: 'Hi', thread_id: id })).error_code).toBe(
    'THREAD_NOT_FOUND',
  );
});

test("a follower sees nothing of another's thread, and its socket ends with its token", async () => {
  const assistant = await openAssistant();
  const [alice, bob] = [await assistant.person('alice', ['write']), await assistant.person('bob', ['read'])];
  const id = await begin(alice, 'Private');
  expect((await follow(assistant, id, bob.token)).frames).toEqual([{ event: 'gone', data: { id } }]);
  const closed = once((await follow(assistant, id, alice.token)).socket, 'close');
  await alice.revoke();
  expect((await closed)[0]).toBe(1008);
});

test('the history keeps each approval: approved, declined or lapsed', async () => {
  const assistant = await openAssistant(calling(['delete_todo', { ids: [1, 2, 3] }]), {
    ASSISTANT_APPROVAL_TIMEOUT: '3',
  });
  await addTodos(assistant);
  const id = await begin(assistant, 'Clear');
  await threadWhen(undefined, assistant, id);
  for (const approved of [false, true]) {
    await assistant.chat({ message: 'Clear', thread_id: id }, () => approved);
  }
  const { items } = await assistant.json(`/threads/${id}`);
  expect(
    items.filter(({ call }) => call).map(({ call, approval }) => [approval.state, call.outcome]),
  ).toEqual([
    ['lapsed', 'not_made'],
    ['declined', 'declined'],
    ['approved', 'ok'],
  ]);
  expect(approvalIn({ items })).toMatchObject({ summary: 'Delete 3 todos?', answered_by: 'shared-token' });
});

test('an approved call shows as running, then has its result or, after kill -9, an unknown outcome', async () => {
  const { env, release } = await slowToStop();
  const model = await startScriptedModel(calling(['stop_process', { name: 'slow' }]));
  onTestFinished(model.close);
  const settings = { ...env, ...model.env, QUARTERDECK_HOME: temporaryFolder(), REQUEST_TIMEOUT: '60' };
  const first = await startBuilt(settings);
  const id = await begin(first, 'Stop it');
  await answer(first, await threadWhen('waiting', first, id));
  await untilStopping(first);
  const [, running] = (await threadWhen('running', first, id)).items;
  expect([running.call.status, running.call.outcome, running.approval.state]).toEqual([
    'in_progress',
    undefined,
    'approved',
  ]);
  await first.stop('SIGKILL');

  const second = await startBuilt(settings);
  expect((await threadWhen(undefined, second, id)).items).toMatchObject([
    {},
    { call: { status: 'in_progress', outcome: 'unknown' } },
    { error: { message: expect.stringContaining('stopped in the middle') } },
  ]);
  await begin(second, 'Again', id);
  await answer(second, await threadWhen('waiting', second, id));
  expect(JSON.stringify(model.requests.at(-1).messages)).toContain('outcome is unknown');
  release();
  expect((await threadWhen(undefined, second, id)).items[4].call.status).toBe('completed');
});

test('a change whose server dies under it is not stored as failed', async () => {
  const { env } = await slowToStop();
  const server = await connect('supervisord-mcp', {
    transport: 'http',
    env: { ...env, MCP_AUTH_TOKEN: TOKEN },
  });
  onTestFinished(server.close);
  const assistant = await openAssistant(calling(['stop_process', { name: 'slow' }]), {
    ASSISTANT_MCP_SERVERS: `supervisord-mcp=${server.url}`,
    REQUEST_TIMEOUT: '60',
  });
  const id = await begin(assistant, 'Stop it');
  await answer(assistant, await threadWhen('waiting', assistant, id));
  await untilStopping(assistant);
  await server.server.stop('SIGKILL');
  expect((await threadWhen(undefined, assistant, id)).items.slice(1)).toMatchObject([
    { call: { status: 'in_progress', outcome: 'unknown' } },
    { text: expect.stringContaining('may or may not') },
  ]);
});

test.each(['SIGKILL', 'SIGTERM'])(
  'after %s a waiting approval takes one answer, its call is made, and the model goes on',
  async (signal) => {
    const model = await startScriptedModel(clearing);
    onTestFinished(model.close);
    const settings = { ...model.env, QUARTERDECK_HOME: temporaryFolder() };
    const first = await startBuilt(settings);
    await addTodos(first);
    const id = await begin(first, 'Clear');
    const before = await waitingBehindCall(first, id);
    await first.stop(signal);

    const second = await startBuilt(settings);
    expect(await second.json(`/threads/${id}`)).toMatchObject({ turn: 'waiting', items: before.items });
    expect((await Promise.all([answer(second, before), answer(second, before)])).sort()).toEqual([200, 404]);
    expect((await threadWhen(undefined, second, id)).items.slice(2)).toMatchObject([
      { call: { outcome: 'ok', arguments: before.items[2].call.arguments }, approval: { state: 'approved' } },
      { text: expect.stringContaining('Deleted 3 todos') },
    ]);
    expect(await titles(second)).toBe('d');
    expect(model.requests.map(({ messages }) => messages.map(({ role }) => role).join())).toEqual([
      'system,user',
      'system,user,assistant,tool,tool',
    ]);
    expect(model.requests[1].messages[2].tool_calls[0].extra_content).toEqual(SIGNATURE);
  },
);

test('a yes that a crash kept from taking effect is not carried out long afterwards', async () => {
  const first = await openAssistant(clearing);
  const { QUARTERDECK_HOME } = first.env;
  await addTodos(first);
  const id = await begin(first, 'Clear');
  await waitingBehindCall(first, id);
  await first.close();
  const database = new AssistantDatabase(settingsOf(first.env));
  const { db } = await database.open();
  const { question } = await db.selectFrom('turns').select('question').executeTakeFirst();
  const longAgo = JSON.stringify({ ...JSON.parse(question), expiresAt: Date.now() - 3_600_000 });
  await (
    await database.open()
  ).write((trx) => trx.updateTable('turns').set({ decision: 'approved', question: longAgo }).execute());
  await database.close();

  const second = await openAssistant(clearing, { QUARTERDECK_HOME });
  expect((await threadWhen(undefined, second, id)).items[2].call.outcome).toBe('not_made');
  expect(await titles(second)).toBe('abcd');
});

test("after a restart an approval is still its user's alone, and ends with that user's token", async () => {
  const first = await openAssistant(clearing);
  const alice = await first.person('alice', ['todo:write']);
  await addTodos(alice);
  const hers = await begin(alice, 'Clear');
  const waiting = await waitingBehindCall(alice, hers);
  await first.close();

  const second = await openAssistant(clearing, { QUARTERDECK_HOME: first.env.QUARTERDECK_HOME });
  const narrow = await second.person('narrow', ['supervisord:write'], { owner: 'alice' });
  const bob = await second.person('bob', ['write']);
  expect([await answer(bob, waiting), await answer(narrow, waiting)]).toEqual([404, 403]);
  await alice.revoke();
  expect((await threadWhen(undefined, second, hers)).items.slice(2)).toMatchObject([
    { call: { outcome: 'not_made' }, approval: { state: 'lapsed' } },
    { error: { error_type: 'access_ended' } },
  ]);
  expect([await answer(second, waiting), second.model.requests]).toEqual([404, []]);
});

test("a stream's approval outlasts a restart too, yields to a new message, and ends with the shared token", async () => {
  const first = await openAssistant(calling(['delete_todo', { ids: [1, 2, 3] }]));
  const { QUARTERDECK_HOME } = first.env;
  await addTodos(first);
  const streams = await Promise.all(
    ['one', 'two'].map((thread_id) => first.request('/chat/stream', { message: 'Clear', thread_id })),
  );
  for (const id of ['one', 'two']) await threadWhen('waiting', first, id);
  await first.close();
  expect(await streams[0].text()).toContain('can be answered once it is back');

  const second = await openAssistant(undefined, { QUARTERDECK_HOME });
  expect((await second.chat({ message: 'Never mind', thread_id: 'one' })).done.success).toBe(true);
  expect(approvalIn(await second.json('/threads/one')).state).toBe('lapsed');
  await threadWhen('waiting', second, 'two');
  await second.close();

  const third = await openAssistant(undefined, { QUARTERDECK_HOME, MCP_AUTH_TOKEN: 'another-shared-token' });
  const admin = await third.person('boss', ['admin']);
  expect((await threadWhen(undefined, admin, 'two')).items.at(-1).error.error_type).toBe('access_ended');
});

test.each(['SQLite', 'PostgreSQL'])('on %s two services share turns, stops and approvals', async (engine) => {
  const postgres = engine === 'PostgreSQL' && (await startPostgres());
  if (postgres) onTestFinished(postgres.stop);
  const env = {
    QUARTERDECK_HOME: temporaryFolder(),
    ...(postgres && { DATABASE_URL: await postgres.createDatabase() }),
  };
  const script = (request) =>
    request.last.content === 'Hang' ? { pieces: ['Well', never()] } : clearing(request);
  const here = await openAssistant(script, env);
  const hanging = await begin(here, 'Hang');
  const there = await openAssistant(script, env);
  const tab = await follow(there, hanging);
  await expect.poll(() => tab.thread).toMatchObject({ turn: 'running', items: [{}, { text: 'Well' }] });
  expect((await there.json('/chat/stream', { message: 'Hi', thread_id: hanging })).error_code).toBe(
    'THREAD_BUSY',
  );
  await stop(there, hanging);
  await expect.poll(() => tab.thread.items).toMatchObject([{}, { text: 'Well', stopped: true }]);

  await addTodos(here);
  const id = await begin(here, 'Clear');
  const waiting = await waitingBehindCall(there, id);
  const bob = await there.person('bob', ['write']);
  const listed = async ({ json }, turn) => (await json(`/threads?turn=${turn}`)).data.map((each) => each.id);
  expect([
    await listed(there, 'waiting'),
    await listed(there, 'running'),
    await listed(bob, 'waiting'),
  ]).toEqual([[id], [], []]);
  expect((await Promise.all([answer(there, waiting), answer(there, waiting)])).sort()).toEqual([200, 404]);
  expect((await threadWhen(undefined, there, id)).items.at(-1).text).toContain('Deleted 3 todos');

  const doomed = await begin(here, 'Hang');
  await expect.poll(() => here.model.requests.length).toBe(4);
  await there.request(`/threads/${doomed}`, undefined, { method: 'DELETE' });
  await here.model.requests[3].closed;
  expect([there.model.requests, (await here.request(`/threads/${doomed}`)).status]).toEqual([[], 404]);
});

test('a silent turn of a living service outlasts many leases', async () => {
  const env = { QUARTERDECK_HOME: temporaryFolder(), ASSISTANT_TURN_LEASE: '0.5' };
  const [here, there] = [await openAssistant(never, env), await openAssistant(never, env)];
  const id = await begin(here, 'Hang');
  const database = new (await loadSqlite())(`${env.QUARTERDECK_HOME}/assistant.db`, { readonly: true });
  onTestFinished(() => void database.close());
  await expect.poll(() => database.prepare('select beat from turns').get()?.beat).toBeGreaterThan(15);
  expect(await there.json(`/threads/${id}`)).toMatchObject({ turn: 'running', items: [{ text: 'Hang' }] });
});

test('a frozen service loses its turn after the lease, and does nothing more when it wakes', async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const env = { DATABASE_URL: await postgres.createDatabase() };
  const model = await startScriptedModel(clearing);
  onTestFinished(model.close);
  // Its own lease is so long that it is never frozen in the middle of a write.
  const frozen = await startBuilt({ ...env, ...model.env, ASSISTANT_TURN_LEASE: '600' });
  await addTodos(frozen);
  const id = await begin(frozen, 'Clear');
  const waiting = await waitingBehindCall(frozen, id);
  frozen.child.kill('SIGSTOP');

  const heir = await openAssistant(clearing, { ...env, ASSISTANT_TURN_LEASE: '1' });
  expect(await answer(heir, waiting)).toBe(200);
  const finished = await threadWhen(undefined, heir, id);
  expect(finished.items.at(-1).text).toContain('Deleted 3 todos');
  frozen.child.kill('SIGCONT');
  await frozen.logLine('turn');
  expect([await frozen.json(`/threads/${id}`), model.requests.length]).toEqual([finished, 1]);
});

test('a failed turn is tried again without its message or its calls being repeated', async () => {
  const replies = [{ calls: [['create_todo', { title: 'a' }]] }, { pieces: ['Add'] }, 'Added.'];
  const assistant = await openAssistant(() => replies.shift());
  const id = await begin(assistant, 'Add a');
  await threadWhen(undefined, assistant, id);
  expect((await assistant.request(`/threads/${id}/retry`, {})).status).toBe(202);
  const { items } = await threadWhen(undefined, assistant, id);
  expect(items.map(({ type, text }) => text ?? type)).toEqual(['Add a', 'tool', 'Add', 'error', 'Added.']);
  expect(await titles(assistant)).toBe('a');
  expect((await assistant.json(`/threads/${id}/retry`, {})).error_code).toBe('NOTHING_TO_RETRY');
});

test('a long answer in small pieces arrives whole, in few events, and without accumulated if so asked', async () => {
  const pieces = Array.from({ length: 8000 }, (_, index) => String(index).padStart(5));
  const { request } = await openAssistant(() => ({ pieces: [...pieces, { finish_reason: 'stop' }] }));
  for (const accumulated of [undefined, false]) {
    let [text, bytes] = ['', 0];
    for await (const { event, data } of eventsOf(
      await request('/chat/stream', { message: 'Go', accumulated }),
    )) {
      if (event !== 'response_delta') continue;
      text += data.delta;
      bytes += JSON.stringify(data).length;
      expect(data.accumulated).toBe(accumulated === false ? undefined : text);
    }
    expect(text).toBe(pieces.join(''));
    expect(bytes).toBeLessThan(text.length * (accumulated === false ? 3 : 40));
  }
});
