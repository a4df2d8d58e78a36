import { openServer } from '@quarterdeck/contract-suite';
import { expect, it, onTestFinished } from 'vitest';
import { serve } from '../../test/serve.js';
import { Daemon } from '../hosts/daemon.js';
import { server } from '../server.js';

const { call, daemon, runtime, status } = await serve({
  programs: '[program:tree]\ncommand=sh -c "sleep 600 & sleep 600"\nstopasgroup=true',
});

it('counts the whole tree', async () => {
  await expect.poll(async () => (await status('tree')).process_count).toBeGreaterThan(1);
  expect((await call('list_processes', { usage: true })).data.processes[0].memory_mb).toBeGreaterThan(0);
});

it('gives no figures through the API alone', async () => {
  const remote = openServer(server, { ...daemon.env, SUPERVISORD_API_ONLY: 'true' });
  onTestFinished(remote.close);
  const { status, data } = await remote.call('list_processes', { usage: true });
  expect(status).toBe('warning');
  expect(data.processes[0]).not.toHaveProperty('memory_mb');
});

it('does not take a daemon elsewhere, whose pids happen to exist here, for a local one', async () => {
  const { supervisor } = (await runtime.services()).hosts.one();
  const [real] = await supervisor.listProcesses();
  const reporting = (process) => {
    const client = {
      call: (rpc) => supervisor.call(rpc),
      listProcesses: async () => [process],
      batch: async () => ['2026-01-01 00:00:00,000 INFO the log of another daemon'],
    };
    return new Daemon(undefined, client, 'test', false).sharesFiles(new AbortController().signal);
  };
  expect(await reporting(real)).toBe(true);
  expect(await reporting({ ...real, times: { start: real.times.start - 60 } })).toBe(false);
  expect(await reporting({ ...real, pid: process.pid })).toBe(false);
});

it('knows a daemon for a local one by its log, when none of its programs runs', async () => {
  const { supervisor } = (await runtime.services()).hosts.one();
  const client = {
    call: (rpc) => supervisor.call(rpc),
    batch: (calls) => supervisor.batch(calls),
    listProcesses: async () => [],
  };
  const found = await new Daemon(undefined, client, 'test', false).ownLogFile(new AbortController().signal);
  expect(found).toBe(`${daemon.folder}/main.log`);
});
