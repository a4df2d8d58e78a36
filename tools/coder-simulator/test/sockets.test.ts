import { once } from 'node:events';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { open } from './open.js';

async function connect(sim, path, token = sim.token) {
  const socket = new WebSocket(`${sim.url}${sim.chats}${path}`, {
    headers: { 'coder-session-token': token },
  });
  const frames = [];
  socket.on('message', (data) => frames.push(JSON.parse(data)));
  await once(socket, 'open');
  // Frames keep their order, so all that were sent before the pong have arrived with it.
  const received = async () => {
    socket.ping();
    await once(socket, 'pong');
    return frames.splice(0);
  };
  return { socket, received };
}

test("the watch socket has new events of the user's chats and their children", async () => {
  const sim = await open();
  const { chat } = sim.seedAgent({ name: 'a' });
  const { received } = await connect(sim, '/watch');
  sim.seedAgent({ name: 'theirs', owner: 'other' });
  const child = chat.spawn('Help');
  sim.settle();
  expect(await received()).toMatchObject([
    { kind: 'created', chat: { id: child.id, parent_chat_id: chat.id, status: 'running' } },
    { kind: 'status_change', chat: { status: 'waiting' } },
    { kind: 'summary_change' },
  ]);
});

test('an upgrade is authenticated, faulted and recorded like any request', async () => {
  const sim = await open();
  await expect(connect(sim, '/watch', 'wrong')).rejects.toThrow('401');
  sim.inject({ kind: 'html', path: '/watch' });
  await expect(connect(sim, '/watch')).rejects.toThrow('502');
  sim.inject({ kind: 'drop-before', path: '/watch' });
  await expect(connect(sim, '/watch')).rejects.toThrow('hang up');
  await connect(sim, '/watch');
  await sim.get('/chats/watch');
  expect(sim.requests.map(({ status }) => status)).toEqual([401, 502, undefined, 101, 426]);
});

test('sockets can go silent, and be dropped', async () => {
  const sim = await open();
  const { socket, received } = await connect(sim, '/watch');
  sim.silenceSockets();
  sim.seedAgent({ name: 'a' });
  sim.silenceSockets(false);
  expect([await received(), sim.openSockets()]).toEqual([[], 1]);
  sim.dropSockets();
  expect((await once(socket, 'close'))[0]).toBe(1006);
});

test('the git socket scans at once, and then names what has changed', async () => {
  const sim = await open();
  const { chat, workspace } = sim.seedAgent({ name: 'a', workingTree: [{ branch: 'fix', diff: '+a' }] });
  const { socket, received } = await connect(sim, `/${chat.id}/stream/git`);
  expect(await received()).toMatchObject([{ repositories: [{ branch: 'fix', unified_diff: '+a' }] }]);
  workspace.repositories[0].diff = 'x'.repeat(4 * 1024 * 1024);
  for (const type of ['refresh', 'other']) socket.send(JSON.stringify({ type }));
  expect(await received()).toMatchObject([
    { repositories: [{ unified_diff: expect.stringContaining('too large to show. Size: 4.0 MiB') }] },
    { type: 'error' },
  ]);
});

test.each([
  ['chats-experimental', []],
  ['chats', [{ type: 'changes', scanned_at: expect.any(String) }]],
])('on %s, a restart hides uncommitted work until the next turn', async (generation, frames) => {
  const sim = await open({ generation });
  const { chat, workspace } = sim.seedAgent({ name: 'a', state: 'stopped', workingTree: [{ diff: '+a' }] });
  const scan = async () => (await connect(sim, `/${chat.id}/stream/git`)).received();
  await expect(scan()).rejects.toThrow('400');
  workspace.build('start');
  sim.settle();
  expect(await scan()).toEqual(frames);
  chat.send('more');
  expect((await scan())[0].repositories).toHaveLength(1);
});
