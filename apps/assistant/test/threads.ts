// What the tests of lasting turns share: a follower of a thread, and the built service that can be killed.
import { once } from 'node:events';
import fs from 'node:fs';
import { startBin, startSupervisord } from '@quarterdeck/testing';
import { expect, onTestFinished } from 'vitest';
import WebSocket from 'ws';
import { clientOf, TOKEN } from './assistant.js';

/** Keeps a copy of a thread up to date from its socket, as a tab does. */
export async function follow({ url }, id, token = TOKEN) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/ws/threads/${id}`, ['bearer', token]);
  onTestFinished(() => socket.close());
  const tab = { socket, frames: [], thread: undefined };
  socket.on('message', (bytes) => {
    const { event, data } = JSON.parse(bytes);
    tab.frames.push({ event, data });
    if (event === 'thread') tab.thread = structuredClone(data);
    if (event !== 'changes') return;
    const { changes, ...summary } = data;
    const items = new Map(tab.thread.items.map((item) => [item.id, item]));
    for (const change of changes) {
      const before = items.get(change.id);
      items.set(change.id, 'append' in change ? { ...before, text: before.text + change.append } : change);
    }
    tab.thread = { ...summary, items: [...items.values()] };
  });
  await once(socket, 'message');
  return tab;
}

export const begin = async ({ json }, message, thread_id?) =>
  (await json('/chat/turns', { message, thread_id })).thread_id;

/** The thread, once its turn is in this state. Undefined stands for none. */
export async function threadWhen(turn, { json }, id) {
  let thread;
  await expect.poll(async () => (thread = await json(`/threads/${id}`)).id && thread.turn).toBe(turn);
  expect(thread.id).toBe(id);
  return thread;
}

export const approvalIn = ({ items }) => items.findLast(({ approval }) => approval).approval;

export const answer = async ({ request }, thread, approved = true) =>
  (await request(`/chat/approvals/${approvalIn(thread).approval_id}`, { approved })).status;

export const stop = ({ request }, id) => request(`/threads/${id}/turn`, undefined, { method: 'DELETE' });

export async function startBuilt(env) {
  const bin = startBin('quarterdeck-assistant', ['--port', '0'], {
    MCP_AUTH_TOKEN: TOKEN,
    MCP_SERVER_TIMEOUT: '30',
    ...env,
  });
  onTestFinished(() => bin.stop('SIGKILL'));
  const { url } = await bin.logLine('listening');
  return { ...bin, url, ...clientOf(url) };
}

/** A real process whose stop lasts until `release` is called. */
export async function slowToStop() {
  const daemon = await startSupervisord({
    programs: `[program:slow]\ncommand=sh %(here)s/slow.sh %(here)s\nstartsecs=0\nstopwaitsecs=60`,
    files: {
      'slow.sh': `trap 'until [ -e $1/go ]; do sleep 0.05; done; exit' TERM\ntouch $1/up\nwhile :; do sleep 0.05; done`,
    },
  });
  const release = () => fs.writeFileSync(`${daemon.folder}/go`, '');
  onTestFinished(() => (release(), daemon.stop()));
  await expect.poll(() => fs.existsSync(`${daemon.folder}/up`)).toBe(true);
  return { env: daemon.env, release };
}
