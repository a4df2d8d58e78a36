import { sleep } from '@quarterdeck/mcp-core';
import { expect, it } from 'vitest';
import { allStatuses } from '../src/services/proc.js';
import { serve } from './serve.js';

const programs = `[program:pool]\ncommand=sleep 600\nnumprocs=10\nprocess_name=p%(process_num)d\nstartsecs=0\nautostart=false
[program:slow]\ncommand=sleep 600\nstartsecs=300\nautostart=false`;
const served = { socket: await serve({ programs }), tcp: await serve({ programs, transport: 'tcp' }) };
const members = Array.from({ length: 10 }, (_, index) => `pool:p${index}`);

it.each(['socket', 'tcp'])(
  'answers 50 calls at once over %s while a slow start is waited for',
  async (transport) => {
    const { call, until } = served[transport];
    const cancel = new AbortController();
    let isWaiting = true;
    const slow = call('start_process', { name: 'slow' }, { signal: cancel.signal }).finally(
      () => (isWaiting = false),
    );
    await until('slow', 'STARTING');
    const tools = ['start_process', 'get_process_status', 'get_logs', 'list_processes', 'diagnose_process'];
    const replies = await Promise.all(members.flatMap((name) => tools.map((tool) => call(tool, { name }))));
    expect(replies.filter(({ success }) => !success)).toEqual([]);
    expect(isWaiting).toBe(true);
    cancel.abort();
    await slow;
  },
);

it('is unavailable while the daemon is dead, recovers, and sends no action twice', async () => {
  const { call, daemon } = served.tcp;
  const { pid } = (await call('get_system_info')).data;
  const spawns = (name) => daemon.mainLog().split(`spawned: '${name.slice('pool:'.length)}'`).length - 1;
  const replies = new Map(members.map((name) => [name, []]));
  const before = members.map(spawns);
  let isLoaded = true;
  const load = members.map(async (name) => {
    while (isLoaded) {
      replies.get(name).push(await call('restart_process', { name }));
      await sleep(20);
    }
  });
  const latest = () => [...replies.values()].map((list) => list.at(-1)?.error?.code ?? list.at(-1)?.success);
  await expect.poll(latest).toEqual(members.map(() => true));
  // The daemon's children would outlive it.
  process.kill(pid, 'SIGSTOP');
  const children = allStatuses().filter(({ parent }) => parent === pid);
  for (const victim of [...children, { pid }]) process.kill(victim.pid, 'SIGKILL');
  await expect.poll(latest).toEqual(members.map(() => 'unavailable'));
  await daemon.start();
  await expect.poll(latest, { timeout: 40_000 }).toEqual(members.map(() => true));
  isLoaded = false;
  await Promise.all(load);
  for (const [index, name] of members.entries()) {
    const successes = replies.get(name).filter(({ success }) => success).length;
    // Only the call that the kill interrupted may have started a process without saying so.
    expect([successes, successes + 1]).toContain(spawns(name) - before[index]);
  }
});
