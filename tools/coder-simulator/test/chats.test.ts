import { expect, test } from 'vitest';
import { seedDemoFleet } from '../src/index.js';
import { open, say } from './open.js';

test('a chat answers, then works through its queue', async () => {
  const sim = await open();
  const chat = `/chats/${(await sim.createChat()).body.id}`;
  const queued = [];
  for (const text of ['second', 'dropped', 'urgent'])
    queued.push((await sim.call('POST', `${chat}/messages`, say(text))).body.queued_message.id);
  expect(await sim.status('DELETE', `${chat}/queue/${queued[1]}`)).toBe(204);
  expect(await sim.status('POST', `${chat}/queue/${queued[2]}/promote`)).toBe(202);
  expect((await sim.get(chat)).status).toBe('interrupting');
  sim.settle();
  expect((await sim.get(`${chat}/prompts`)).prompts.map(({ text }) => text)).toEqual([
    'second',
    'urgent',
    'first',
  ]);
  expect(await sim.get(chat)).toMatchObject({
    status: 'waiting',
    last_turn_summary: 'Finished the task',
    summary: 'Done: second',
  });
  expect((await sim.get(`${chat}/cost`)).request_count).toBe(2);
});

test('only a resting chat is archived, and only a working one interrupted', async () => {
  const sim = await open();
  const chat = `/chats/${sim.seedAgent({ name: 'a', state: 'busy' }).chat.id}`;
  const archive = () => sim.status('PATCH', chat, { archived: true });
  expect(await archive()).toBe(409);
  expect(await sim.status('POST', `${chat}/interrupt`)).toBe(200);
  sim.settle();
  expect(await sim.status('POST', `${chat}/interrupt`)).toBe(409);
  expect([await archive(), await archive()]).toEqual([204, 400]);
  expect(await sim.status('POST', `${chat}/messages`, say('hello'))).toBe(400);
  expect(await sim.get('/chats')).toEqual([]);
  expect(await sim.get('/chats?q=archived:true')).toHaveLength(1);
});

test('a full queue is 429', async () => {
  const sim = await open();
  const { chat } = sim.seedAgent({ name: 'a', state: 'busy' });
  for (let count = 0; count < 20; count++) chat.enqueue('more');
  const { status, headers } = await sim.call('POST', `/chats/${chat.id}/messages`, say('too much'));
  expect([status, headers.get('retry-after')]).toEqual([429, null]);
});

test('a model error lasts until the next message', async () => {
  const sim = await open();
  sim.failNextAnswer({ message: 'overloaded' });
  const chat = `/chats/${(await sim.createChat()).body.id}`;
  sim.settle();
  expect(await sim.get(chat)).toMatchObject({ status: 'error', last_error: { message: 'overloaded' } });
  expect((await sim.call('POST', `${chat}/messages`, say('again'))).body.queued).toBe(false);
  expect(await sim.get(chat)).not.toHaveProperty('last_error');
});

test('chats beyond the capacity wait their turn', async () => {
  const sim = await open({ chatCapacity: 1 });
  await sim.createChat();
  const second = `/chats/${(await sim.createChat()).body.id}`;
  expect(await sim.get(second)).toMatchObject({ status: 'running', queued_for_capacity: true });
  sim.settle();
  expect((await sim.get(second)).status).toBe('waiting');
});

test('creation checks organization, workspace, labels and size', async () => {
  const sim = await open();
  for (const [more, status] of [
    [{ organization_id: undefined }, 400],
    [{ organization_id: sim.template.id }, 403],
    [{ workspace_id: sim.template.id }, 400],
    [{ labels: { 'a b': 'c' } }, 400],
    [{ labels: { a: '' } }, 400],
    [say(' '), 400],
    [say('x'.repeat(300_000)), 413],
  ])
    expect((await sim.createChat(more)).status).toBe(status);
});

test('the list holds 50 of the own chats, newest first', async () => {
  const sim = await open();
  const agents = sim.seedAgents(60, (index) => ({ labels: { team: index < 2 ? 'a:b' : 'c' } }));
  const foreign = sim.seedAgent({ name: 'theirs', owner: 'other' });
  const first = await sim.get('/chats');
  expect([first.length, first[0].id]).toEqual([50, agents[59].chat.id]);
  expect(await sim.get(`/chats?after_id=${first[49].id}`)).toHaveLength(10);
  expect(await sim.get('/chats?label=team:a:b')).toHaveLength(2);
  for (const query of ['q=word', 'label=team']) expect(await sim.status('GET', `/chats?${query}`)).toBe(400);
  expect(await sim.status('POST', `/chats/${foreign.chat.id}/messages`, say('hello'))).toBe(403);
  const byWorkspace = (count) =>
    `/chats/by-workspace?workspace_ids=${agents.slice(0, count).map(({ workspace }) => workspace.id)}`;
  expect(await sim.get(byWorkspace(1))).toEqual({ [agents[0].workspace.id]: agents[0].chat.id });
  expect(await sim.status('GET', byWorkspace(26))).toBe(400);
});

test('messages come newest first, but oldest first after a cursor', async () => {
  const sim = await open();
  const path = `/chats/${sim.seedAgent({ name: 'a', turns: 2 }).chat.id}/messages`;
  expect(await sim.get(`${path}?limit=2`)).toMatchObject({
    messages: [{ id: 8 }, { id: 7 }],
    has_more: true,
  });
  expect(await sim.get(`${path}?after_id=6`)).toMatchObject({
    messages: [{ id: 7 }, { id: 8 }],
    has_more: false,
  });
  expect(await sim.get(`${path}?after_id=1&before_id=4`)).toMatchObject({ messages: [{ id: 3 }, { id: 2 }] });
  expect(await sim.status('GET', `${path}?limit=201`)).toBe(400);
});

test('the demo fleet has a pull request with a diff', async () => {
  const sim = await open();
  seedDemoFleet(sim);
  const [chat] = await sim.get('/chats?q=pr:42 pr_status:open title:login');
  expect(chat.diff_status).toMatchObject({ additions: 1, deletions: 1, changed_files: 1 });
  expect(await sim.get(`/chats/${chat.id}/diff`)).toMatchObject({
    branch: 'fix-login',
    diff: expect.stringContaining('+redirect'),
  });
});
