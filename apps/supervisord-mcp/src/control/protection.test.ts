import { openServer } from '@quarterdeck/contract-suite';
import { afterAll, expect, it } from 'vitest';
import { serve } from '../../test/serve.js';
import { server } from '../server.js';

const programs = `[group:core]\nprograms=db,cache\n[group:edge]\nprograms=proxy
${['db', 'cache', 'proxy', 'tunnel-a', 'free'].map((name) => `[program:${name}]\ncommand=sleep 600\nstartsecs=0`).join('\n')}`;
const { daemon, until } = await serve({ programs });
const { call, close } = openServer(server, { ...daemon.env, SUPERVISORD_PROTECTED: 'db, edge tunnel-*' });
afterAll(close);
const pids = async () => (await call('list_processes')).data.processes.map(({ pid }) => pid);

it('refuses to stop, restart or signal a protected process, however it is named', async () => {
  await until('tunnel-a', 'RUNNING');
  const before = await pids();
  for (const name of [
    'db',
    'core:db',
    'core',
    'core:',
    'core:*',
    'd?',
    'all',
    'proxy',
    'tunnel-a:tunnel-a',
  ]) {
    for (const [tool, more] of [
      ['stop_process'],
      ['restart_process'],
      ['restart_process', { rolling: true }],
      ['signal_process', { signal: 'TERM' }],
    ]) {
      expect((await call(tool, { name, ...more })).error.code, `${tool} ${name}`).toBe('forbidden');
    }
  }
  expect(await pids()).toEqual(before);
});

it('allows a start, and anything on the others', async () => {
  expect((await call('start_process', { name: 'db' })).success).toBe(true);
  expect((await call('stop_process', { name: 'cache' })).data.results[0].state).toBe('STOPPED');
});
