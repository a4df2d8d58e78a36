import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { allStatuses, sleep } from '@quarterdeck/base';
import { openServer } from '@quarterdeck/contract-suite';
import { describe, expect, it, onTestFinished } from 'vitest';
import { server } from '../src/server.js';
import { serve } from './serve.js';

const programs = `[program:pool]\ncommand=sleep 600\nnumprocs=10\nprocess_name=p%(process_num)d\nstartsecs=0\nautostart=false
[program:slow]\ncommand=sleep 600\nstartsecs=300\nautostart=false`;
const members = Array.from({ length: 10 }, (_, index) => `pool:p${index}`);

/** Kills a daemon together with its children, which would outlive it. */
async function killDaemon(pid) {
  process.kill(pid, 'SIGSTOP');
  // Until it has really stopped it may fork one more.
  await expect.poll(() => fs.readFileSync(`/proc/${pid}/status`, 'utf8')).toMatch(/^State:\s+T/m);
  const children = allStatuses().filter(({ parent }) => parent === pid);
  for (const victim of [...children, { pid }]) process.kill(victim.pid, 'SIGKILL');
}

describe('under many calls', async () => {
  const { call, until } = await serve({ programs });

  it('answers 50 calls at once while a slow start is waited for', async () => {
    const cancel = new AbortController();
    onTestFinished(() => cancel.abort());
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
  });
});

describe.each(['socket', 'tcp'])('over %s', async (transport) => {
  const { call, daemon } = await serve({ programs, transport });

  it('is unavailable while the daemon is dead, recovers, and starts nothing twice', async () => {
    const busy = members.slice(0, 4);
    const { pid } = (await call('get_system_info')).data;
    const spawns = (name) => daemon.mainLog().split(`spawned: '${name.slice('pool:'.length)}'`).length - 1;
    const before = busy.map(spawns);
    const outcomes = busy.map(() => []);
    let isLoaded = true;
    const load = busy.map(async (name, index) => {
      while (isLoaded) {
        outcomes[index].push((await call('restart_process', { name })).error?.code ?? 'done');
        await sleep(20);
      }
    });
    const untilAll = (outcome) =>
      expect
        .poll(() => outcomes.map((list) => list.at(-1)), { timeout: 40_000 })
        .toEqual(busy.map(() => outcome));
    try {
      await untilAll('done');
      await killDaemon(pid);
      await untilAll('unavailable');
      await daemon.start();
      await untilAll('done');
    } finally {
      isLoaded = false;
      await Promise.all(load);
    }
    expect(new Set(outcomes.flat())).toEqual(new Set(['done', 'unavailable']));
    for (const [index, name] of busy.entries()) {
      const successes = outcomes[index].filter((outcome) => outcome === 'done').length;
      // Only the call that the kill interrupted may have started a process without saying so.
      expect([successes, successes + 1]).toContain(spawns(name) - before[index]);
    }
  });
});

// The daemon ignores a repeated start or stop, so only the wire shows whether one was sent.
describe('when the connection breaks before an action is answered', async () => {
  const { daemon, call } = await serve({ programs, transport: 'tcp' });

  it.each([
    ['start_process', 'startProcess', {}],
    ['signal_process', 'signalProcess', { signal: 'CONT' }],
    ['stop_process', 'stopProcess', {}],
  ])('does not send %s again', async (tool, method, more) => {
    const name = members[0];
    await call(tool === 'start_process' ? 'stop_process' : 'start_process', { name });
    let sent = 0;
    const relay = net.createServer((client) => {
      const upstream = net.connect(Number(new URL(daemon.url).port), '127.0.0.1');
      let request = '';
      client.on('data', (chunk) => (request += chunk)).pipe(upstream);
      upstream.on('data', (chunk) => {
        if (!request.includes(method)) return void client.write(chunk);
        sent++;
        upstream.destroy();
      });
      upstream.on('error', () => undefined).on('close', () => client.end());
      client.on('error', () => upstream.destroy());
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    const relayed = openServer(server, { SUPERVISORD_URL: `http://127.0.0.1:${relay.address().port}` });
    onTestFinished(async () => {
      await relayed.close();
      relay.close();
    });
    expect((await relayed.call(tool, { name, ...more })).error.code).toBe('unavailable');
    expect(sent).toBe(1);
  });
});
