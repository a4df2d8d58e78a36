import { sleep } from '@quarterdeck/base';
import { describe, expect, test } from 'vitest';
import { fleetOn } from './fleet.js';

/** A wait on busy chats, once it has read the fleet. It gives up before a reading that no event asked for. */
async function waitOn(count, { generation = 'chats', seed = {}, args = {}, prepare = () => {} } = {}) {
  const { coder, call } = await fleetOn(generation);
  const chats = coder.seedAgents(count, { state: 'busy', ...seed }).map(({ chat }) => chat);
  prepare(coder);
  let rounds = 0;
  const progress = () => rounds++;
  const waiting = call('wait_for_agents', { name_pattern: '*', timeout_seconds: 14, ...args }, { progress });
  await expect.poll(() => rounds).toBeGreaterThan(0);
  const requestsTo = (end) => coder.requests.filter(({ path }) => path.endsWith(end)).length;
  // The last reading, at the deadline, would find the end too. So the test must see the reply long before it.
  const reply = () => Promise.race([waiting, sleep(10_000).then(() => 'not woken')]);
  return { coder, chats, reply, requestsTo };
}

describe.each(['chats', 'esr'])('on %s', (generation) => {
  test('with the socket up, the fleet is read at the start and the end, and each answer once', async () => {
    const { coder, chats, reply, requestsTo } = await waitOn(5, { generation });
    for (const [index, chat] of chats.entries()) {
      chat.answer(`Answer ${index}`);
      await expect.poll(() => requestsTo('/messages')).toBe(index + 1);
    }
    expect((await reply()).data.agents.map(({ answer }) => answer)).toEqual(
      [0, 1, 2, 3, 4].map((n) => `Answer ${n}`),
    );
    expect([requestsTo('/workspaces'), requestsTo('/messages')]).toEqual([2, 5]);
    await expect.poll(coder.openSockets).toBe(0);
  });

  test('an answer that was read ahead gives way to that of a later turn', async () => {
    const { chats, reply, requestsTo } = await waitOn(2, { generation });
    chats[0].answer('First');
    await expect.poll(() => requestsTo('/messages')).toBe(1);
    chats[0].begin('More');
    chats[0].answer('Second');
    chats[1].answer('Other');
    expect((await reply()).data.agents.map(({ answer }) => answer)).toEqual(['Second', 'Other']);
  });
});

test('any wakes at the first end', async () => {
  const { chats, reply } = await waitOn(3, { args: { mode: 'any' } });
  chats[1].fail('Overloaded.');
  expect((await reply()).data).toMatchObject({
    agents: [{ status: 'failed' }],
    still_working: ['agent-1', 'agent-3'],
  });
});

test("it wakes at a sub-agent's end, not at its parent's", async () => {
  const { chats, reply, requestsTo } = await waitOn(1);
  const child = chats[0].spawn('Help', { hold: true });
  chats[0].answer('Delegated.');
  await expect.poll(() => requestsTo('/messages')).toBe(1);
  expect(requestsTo('/workspace/agent-1')).toBe(0);
  child.answer('Helped.');
  expect((await reply()).data.agents).toMatchObject([{ status: 'idle', answer: 'Delegated.' }]);
});

test('what ended while the socket was dying is not lost', async () => {
  const { coder, chats, reply, requestsTo } = await waitOn(2);
  chats[0].answer('First');
  await expect.poll(() => requestsTo('/messages')).toBe(1);
  coder.silenceSockets();
  await sleep(2);
  chats[0].begin('More');
  chats[0].answer('Second');
  chats[1].answer('Unheard');
  coder.dropSockets();
  expect((await reply()).data.agents.map(({ answer }) => answer)).toEqual(['Second', 'Unheard']);
});

test('a dropped socket is opened again', async () => {
  const { coder, chats, reply, requestsTo } = await waitOn(2);
  coder.dropSockets();
  await expect.poll(() => requestsTo('/watch')).toBe(2);
  for (const chat of chats) chat.answer('Done.');
  expect((await reply()).status).toBe('ok');
});

test('where the socket is refused, it polls', async () => {
  const prepare = (coder) => coder.inject({ kind: 'html', status: 403, path: '/watch', times: Infinity });
  const { chats, reply } = await waitOn(2, { prepare });
  for (const chat of chats) chat.answer('Done.');
  expect((await reply()).status).toBe('ok');
});

test('a task, which sends no events, is polled beside chats', async () => {
  let task;
  const prepare = (coder) => ({ task } = coder.seedAgent({ name: 'task', kind: 'task', state: 'busy' }));
  const { reply } = await waitOn(1, { generation: 'both', prepare, args: { mode: 'any' } });
  task.end('idle', 'Done.');
  expect((await reply()).data.agents).toMatchObject([{ name: 'task' }]);
});

test('a socket that has gone silent hides nothing at the deadline', async () => {
  const { coder, chats, reply } = await waitOn(2, { args: { timeout_seconds: 1 } });
  coder.silenceSockets();
  for (const chat of chats) chat.answer('Done.');
  expect((await reply()).data.done).toBe(true);
});
