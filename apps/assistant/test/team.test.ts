import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { Settings } from '@quarterdeck/base';
import { startSimulator } from '@quarterdeck/coder-simulator';
import { connect } from '@quarterdeck/contract-suite';
import { openDatabase } from '@quarterdeck/database';
import { cleanEnvironment, startPostgres, temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DATABASE_SETTING, SETTING_SPECS } from '../src/settings.js';
import { AssistantDatabase, MIGRATIONS } from '../src/database.js';
import { Threads } from '../src/threads/threads.js';
import { Turns } from '../src/threads/turns.js';
import { calling, clientOf, eventsOf, never, openAssistant, socketTo, TOKEN } from './assistant.js';
import { useSharedTodos } from './shared-todos.js';

useSharedTodos();

const hangsOn =
  (word) =>
  ({ last }) =>
    last.content === word ? never() : 'Hello there.';
const idsOf = async ({ json }) => (await json('/threads')).data.map(({ id }) => id).sort();
const namesOffered = ({ requests }) => requests.at(-1).tools.map((tool) => tool.function.name);

/** Begins a turn, and reads it up to the named event. */
async function turnUntil(name, { request }, body) {
  const events = eventsOf(await request('/chat/stream', body));
  let event;
  do event = (await events.next()).value;
  while (event.event !== name);
  const rest = async () => {
    const later = {};
    for await (const each of events) later[each.event] = each.data;
    return later;
  };
  return { data: event.data, rest };
}

/** Every way to name a thread, with the code that each gives. */
function codesFor({ request }, thread_id) {
  const input = { content: [{ text: 'Hi' }] };
  const requests = [
    [`/threads/${thread_id}`],
    [`/threads?after=${thread_id}`],
    [`/threads/${thread_id}`, undefined, { method: 'DELETE' }],
    [`/threads/${thread_id}`, { title: 'Mine' }, { method: 'PATCH' }],
    [`/threads/${thread_id}/turn`, undefined, { method: 'DELETE' }],
    [`/threads/${thread_id}/retry`, {}],
    ['/chat/turns', { message: 'Hi', thread_id }],
    ['/chatkit', { type: 'threads.update', params: { thread_id, title: 'Mine' } }],
    ['/chat/stream', { message: 'Hi', thread_id }],
    ['/chatkit', { type: 'threads.list', params: { after: thread_id } }],
    ...['threads.get_by_id', 'threads.add_user_message', 'threads.delete', 'items.list'].map((type) => [
      '/chatkit',
      { type, params: { thread_id, input } },
    ]),
  ];
  return Promise.all(requests.map(async (args) => (await (await request(...args)).json()).error_code));
}

test.each(['SQLite', 'PostgreSQL'])(
  "on %s a thread is its maker's, and an older one the operator's",
  async (engine) => {
    const postgres = engine === 'PostgreSQL' && (await startPostgres());
    if (postgres) onTestFinished(postgres.stop);
    const env = {
      QUARTERDECK_HOME: temporaryFolder(),
      ...(postgres && { DATABASE_URL: await postgres.createDatabase() }),
    };
    const settings = new Settings({ program: 'test', specs: SETTING_SPECS, env: cleanEnvironment(env) });
    const before = await openDatabase({
      settings,
      name: 'assistant',
      urlSetting: DATABASE_SETTING,
      migrations: MIGRATIONS.slice(0, 1),
    });
    const old = { id: 'old', title: 'Old', created_at: '2026', updated_at: '2026' };
    await before.write((trx) => trx.insertInto('threads').values(old).execute());
    await before.close();

    const operator = await openAssistant(undefined, env);
    const alice = await operator.person('alice', ['todo:write']);
    const bob = await operator.person('bob', ['write']);
    await alice.chat({ message: 'Private', thread_id: 'hers' });
    await bob.chat({ message: 'Hi', thread_id: 'his' });
    for (const id of ['hers', 'old'])
      expect(await codesFor(bob, id)).toEqual(Array(14).fill('THREAD_NOT_FOUND'));
    const socket = await socketTo(operator.url, {}, ['bearer', bob.token]);
    socket.send({ message: 'Hi', thread_id: 'hers' });
    expect((await socket.next('error')).error_code).toBe('THREAD_NOT_FOUND');
    expect((await bob.json('/chatkit', { type: 'threads.list', params: {} })).data).toMatchObject([
      { id: 'his' },
    ]);
    const laptop = await operator.person('laptop', ['read'], { owner: 'alice' });
    expect(await Promise.all([alice, laptop, bob, operator].map(idsOf))).toEqual([
      ['hers'],
      ['hers'],
      ['his'],
      ['hers', 'his', 'old'],
    ]);

    // As a second assistant would, whose turn began before the thread was stored.
    const store = new AssistantDatabase(settings);
    const threads = new Threads(store);
    onTestFinished(() => store.close());
    const late = new Turns(store).begin(
      { thread_id: 'hers', owner: 'bob', holder: 'h', process: 'p', saved: '{}' },
      { message: { id: 'i', type: 'user', text: 'Late' }, mayCreate: true },
    );
    await expect(late).rejects.toThrow('no such thread');
    expect(await threads.items('hers', 'bob', 10)).toEqual([]);

    expect((await operator.chat({ message: 'More', thread_id: 'old' })).done.success).toBe(true);
    expect((await operator.json('/chat/stream', { message: 'Hi', thread_id: 'hers' })).error).toContain(
      'belongs to alice',
    );
    expect(await operator.json('/threads/hers')).toMatchObject({
      owner: 'alice',
      items: [{ text: 'Private' }, {}],
    });
    expect((await operator.request('/threads/hers', undefined, { method: 'DELETE' })).status).toBe(204);
    expect(await idsOf(alice)).toEqual([]);
  },
);

test("another's running turn can be neither noticed nor stopped, even under its request id", async () => {
  const { person, logged } = await openAssistant(hangsOn('Hang'));
  const [alice, bob] = [await person('alice', ['write']), await person('bob', ['write'])];
  const turn = await turnUntil('thinking', alice, { message: 'Hang', thread_id: 'busy', request_id: 'same' });
  expect(await codesFor(bob, 'busy')).toEqual(Array(14).fill('THREAD_NOT_FOUND'));
  expect((await bob.chat({ message: 'Hi', request_id: 'same' })).done.success).toBe(true);
  expect((await alice.json('/chat/stream', { message: 'Hi', thread_id: 'busy' })).error_code).toBe(
    'THREAD_BUSY',
  );
  await alice.request('/threads/busy', undefined, { method: 'DELETE' });
  expect((await turn.rest()).done.success).toBe(false);
  await expect.poll(() => logged('turn').map(({ caller }) => caller)).toEqual(['bob', 'alice']);
});

test("an approval is answered by its turn's user with the scope for it, or by an admin", async () => {
  const operator = await openAssistant(calling(['delete_todo', { ids: [1, 2, 3] }]));
  const alice = await operator.person('alice', ['todo:write']);
  const narrow = await operator.person('narrow', ['supervisord:write'], { owner: 'alice' });
  const bob = await operator.person('bob', ['write']);
  for (const title of 'abc') await alice.tool('create_todo', { title });
  const answer = async ({ request }, { data }, approved) =>
    (await request(`/chat/approvals/${data.approval_id}`, { approved })).status;

  const first = await turnUntil('approval_required', alice, { message: 'Clear' });
  expect([await answer(bob, first, true), await answer(narrow, first, true)]).toEqual([404, 403]);
  const socket = await socketTo(operator.url, {}, ['bearer', bob.token]);
  socket.send({ type: 'approval', approval_id: first.data.approval_id, approved: true });
  expect((await socket.next('error')).error_code).toBe('APPROVAL_NOT_FOUND');
  expect(await answer(operator, first, false)).toBe(200);
  expect((await first.rest()).done.final_output).toContain('declined');

  const second = await turnUntil('approval_required', alice, { message: 'Clear' });
  expect(await answer(alice, second, true)).toBe(200);
  expect((await second.rest()).done.final_output).toContain('Deleted 3 todos');
  await expect
    .poll(() => operator.logged('approval'))
    .toMatchObject([
      { caller: 'alice', answered_by: 'shared-token' },
      { caller: 'alice', answered_by: 'alice' },
    ]);
});

test.each(['revoked', 'expired'])(
  'a token that is %s ends its turn, socket and session within five seconds',
  async (word) => {
    const { url, person, tool } = await openAssistant(hangsOn('Hang'));
    await tool('list_todos');
    const expires_at = Date.now() + 3_600_000;
    const alice = await person('alice', ['write'], { expires_at });
    const { token } = await alice.json('/auth/session', { code: alice.token });
    const browser = clientOf(url, token);
    const turns = [
      await turnUntil('thinking', alice, { message: 'Hang' }),
      await turnUntil('thinking', browser, { message: 'Hang' }),
    ];
    const { socket, next } = await socketTo(url, {}, ['bearer', token]);
    const closed = once(socket, 'close');
    if (word === 'revoked') await alice.revoke();
    else vi.setSystemTime(expires_at + 1);
    onTestFinished(() => void vi.useRealTimers());
    const since = performance.now();
    for (const turn of turns)
      expect(await turn.rest()).toMatchObject({
        error: { error_type: 'access_ended', message: expect.stringContaining(word) },
        done: { success: false },
      });
    expect((await closed)[0]).toBe(1008);
    expect(performance.now() - since).toBeLessThan(5000);
    expect(await next('error')).toMatchObject({ error_code: 'UNAUTHORIZED', recoverable: false });
    expect((await browser.request('/api/status')).status).toBe(401);
    expect((await alice.json('/auth/session', { code: alice.token })).error).toContain(word);
  },
);

test("a revoked token also ends a board's call that is still waiting", async () => {
  const coder = await startSimulator({ buildMs: Infinity });
  onTestFinished(coder.close);
  coder.seedAgent({ name: 'fix' });
  const { person } = await openAssistant(undefined, {
    CODER_URL: coder.url,
    CODER_SESSION_TOKEN: coder.token,
  });
  const alice = await person('alice', ['coder-fleet:write']);
  const stopping = alice.request('/api/tools/coder-fleet-mcp/stop_agent', { agent_name: 'fix' });
  await expect.poll(() => coder.requests.filter(({ method }) => method === 'POST')).toHaveLength(1);
  await alice.revoke();
  const since = performance.now();
  expect((await stopping).status).toBe(401);
  expect(performance.now() - since).toBeLessThan(5000);
});

test("a session has its token's rights and hides it, and a released session keeps its own", async () => {
  const first = await openAssistant();
  const reader = await first.person('reader', ['todo:read']);
  const { token } = await reader.json('/auth/session', { code: reader.token });
  expect(token + Buffer.from(token.split('.').at(-1), 'base64url')).not.toContain(reader.token);
  await first.close();

  const { url, request } = await openAssistant(undefined, { QUARTERDECK_HOME: first.env.QUARTERDECK_HOME });
  const userOf = async (session) => (await clientOf(url, session).json('/api/status')).user;
  expect(await userOf(token)).toEqual({
    name: 'reader',
    owner: 'reader',
    scopes: ['todo:read'],
    can_chat: false,
  });
  for (const altered of [
    token.replace('.for.', '.'),
    token.replace('session.', 'session.9'),
    token.slice(0, -4),
  ])
    expect(await userOf(altered)).toBeUndefined();
  expect((await request('/auth/session', { code: token })).status).toBe(401);
  const expiry = Date.now() + 60_000;
  const signature = createHmac('sha256', TOKEN).update(`assistant session ${expiry}`).digest('base64url');
  expect(await userOf(`session.${expiry}.${signature}`)).toMatchObject({
    owner: 'operator',
    scopes: ['admin'],
  });
});

test('the model, the page and the servers know only what the user may use', async () => {
  const env = { SUPERVISORD_URL: `unix://${temporaryFolder()}/none.sock` };
  const { person, model, logged, logs } = await openAssistant(calling(['create_todo', { title: 'a' }]), env);
  const alice = await person('alice', ['todo:write']);
  expect((await alice.chat('Add')).done.final_output).toContain('Added todo');
  expect(namesOffered(model).filter((name) => !name.includes('todo'))).toEqual([]);
  expect(model.requests[0].messages[0].content).not.toContain('Not on offer');
  expect((await alice.json('/api/status')).servers).toMatchObject([{ name: 'todo-mcp' }]);
  // The server's line comes through a pipe, and could be overtaken by the assistant's own.
  await expect.poll(() => logged('audit')).toHaveLength(1);
  expect((await alice.tool('list_processes', {}, 'supervisord-mcp')).error.code).toBe('forbidden');
  await expect
    .poll(() => logged('audit'))
    .toMatchObject([{ caller: 'alice', via: 'local' }, { code: 'forbidden' }]);
  await expect.poll(() => logged('tool call')).toMatchObject([{ caller: 'alice' }]);

  const mixed = await person('mixed', ['todo:read', 'supervisord:write']);
  expect((await mixed.chat('Add')).all('tool_call').at(-1).status).toBe('failed');
  expect(namesOffered(model)).toEqual(expect.arrayContaining(['list_todos', 'restart_process']));
  expect(namesOffered(model)).not.toContain('create_todo');

  const reader = await person('reader', ['read'], { owner: 'alice' });
  const tools = (await reader.json('/api/status')).servers.flatMap((server) => server.tools);
  expect(
    tools.filter((name) => /^(list_todos|list_processes|create_todo|restart_process)$/.test(name)),
  ).toEqual(['list_todos', 'list_processes']);
  expect((await reader.tool('delete_todo', { id: 1 })).error.code).toBe('forbidden');
  expect((await reader.tool('list_todos')).data.total_count).toBe(1);
  expect(logs.join('')).not.toContain(alice.token);
});

test("an attached server gets the assistant's token and the user's name, and is scoped by its own name", async () => {
  const server = await connect('todo-mcp', { transport: 'http', env: { MCP_AUTH_TOKEN: TOKEN } });
  onTestFinished(server.close);
  const { person, tool } = await openAssistant(undefined, { ASSISTANT_MCP_SERVERS: `spare=${server.url}` });
  await tool('list_todos', {}, 'spare');
  // The server has another home folder, so it would refuse her token.
  const alice = await person('alice', ['todo:write']);
  expect((await alice.tool('create_todo', { title: 'a' }, 'spare')).success).toBe(true);
  expect(await server.server.logLine('audit')).toMatchObject({ caller: 'alice', via: 'shared-token' });
});

test('a server that cannot keep people apart is for admins, and others are told why', async () => {
  const { person, tool, model } = await openAssistant(undefined, {
    MCP_SERVER_COMMAND: process.execPath,
    MCP_SERVER_ARGS: `${import.meta.dirname}/basic-todo-server.mjs`,
  });
  const alice = await person('alice', ['write']);
  const why = expect.stringContaining('only admins may use it');
  expect((await alice.tool('create_todo', { title: 'a' })).error).toMatchObject({
    code: 'forbidden',
    message: why,
  });
  expect((await alice.json('/api/status')).servers[0]).toMatchObject({
    state: 'admins_only',
    tools: [],
    problem: { message: why },
  });
  expect((await alice.chat('Hi')).error).toMatchObject({ message: why, recoverable: false });
  expect(model.requests).toEqual([]);
  expect((await tool('list_todos')).data.todos).toEqual([]);
});

test("audits what reaches no server, and takes no person's token from a link", async () => {
  const { person, logged } = await openAssistant();
  const [alice, reader, boss] = [
    await person('alice', ['write']),
    await person('reader', ['read']),
    await person('boss', ['admin']),
  ];
  await reader.tool('create_todo', { title: 'No' });
  await alice.chat({ message: 'Hi', thread_id: 'hers' });
  await boss.request('/threads/hers', undefined, { method: 'DELETE' });
  await expect
    .poll(() => logged('audit'))
    .toMatchObject([
      { caller: 'reader', tool: 'create_todo', code: 'forbidden' },
      { caller: 'boss', action: 'delete_thread', thread_id: 'hers' },
    ]);
  const signIn = async (more) =>
    (await alice.request('/auth/session', { code: alice.token, ...more })).status;
  expect([await signIn({}), await signIn({ from_link: true })]).toEqual([200, 401]);
});
