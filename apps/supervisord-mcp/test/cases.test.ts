import { recordingsPath } from '@quarterdeck/testing';
import { describe, expect, it } from 'vitest';
import { serve } from './serve.js';

const copyOf = recordingsPath('supervisord/cases');

describe.skipIf(!copyOf)('the hard cases', async () => {
  const { call, status, until } = copyOf ? await serve({ copyOf, env: { API_KEY: 'made-up-key' } }) : {};

  it('restarts a group with a broken member', async () => {
    expect((await status('web')).name).toBe('shop:web');
    const { success, data } = await call('restart_process', { name: 'shop' });
    expect(success).toBe(false);
    expect(data.results.filter((row) => row.state === 'RUNNING')).toHaveLength(3);
    expect(data.results.filter((row) => !row.success)).toMatchObject([
      { name: 'shop:mailer', exit_status: 3 },
    ]);
    for (const { name } of (await call('list_processes')).data.processes)
      expect((await status(name)).name).toBe(name);
  });

  it('starts a process that is still stopping', async () => {
    await until('stubborn', 'RUNNING');
    const { pid } = await status('stubborn');
    const stopping = call('stop_process', { name: 'stubborn', timeout_seconds: 1 });
    await until('stubborn', 'STOPPING');
    await stopping;
    const [row] = (await call('start_process', { name: 'stubborn' })).data.results;
    expect(row.state).toBe('RUNNING');
    expect(row.pid).not.toBe(pid);
  });

  it('restarts a process that is still stopping, and says when a stop needed SIGKILL', async () => {
    await until('stubborn', 'RUNNING');
    const { pid } = await status('stubborn');
    await call('stop_process', { name: 'stubborn', timeout_seconds: 1 });
    const [row] = (await call('restart_process', { name: 'stubborn' })).data.results;
    expect(row.state).toBe('RUNNING');
    expect(row.pid).not.toBe(pid);
    const stopping = call('stop_process', { name: 'stubborn' });
    await until('stubborn', 'STOPPING');
    expect((await stopping).message).toContain('SIGKILL was needed');
  });
});
