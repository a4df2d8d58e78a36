import { recordingsPath } from '@quarterdeck/testing';
import { describe, expect, it } from 'vitest';
import { serve } from './serve.js';

const copyOf = recordingsPath('supervisord/cases');

describe.skipIf(!copyOf).each(['socket', 'tcp'])('the hard cases over %s', async (transport) => {
  const { daemon, call, status, until } = copyOf
    ? await serve({ copyOf, transport, env: { API_KEY: 'made-up-key' } })
    : {};
  const linesOf = async (name, lines) => (await call('get_logs', { name, lines })).data.lines;

  it('strips control bytes', async () => {
    await expect
      .poll(() => linesOf('colour'))
      .toEqual(['ERROR disk full', 'bell and nul here', '<b>&amp; ]]> stays as written']);
  });

  it('reads bytes that do not decode', async () => {
    await expect.poll(() => linesOf('latin1')).toEqual(['first', 'caf\ufffd opened', 'last']);
    await expect.poll(() => linesOf('wide', 1)).toEqual(['2000 日本語のログ 🚀']);
    for (let count = 1; count <= 200; count += transport === 'socket' ? 1 : 13) {
      expect(await linesOf('wide', count)).toEqual(
        Array.from({ length: count }, (_, index) => `${2001 - count + index} 日本語のログ 🚀`),
      );
    }
    expect(daemon.mainLog()).not.toContain('Traceback');
  });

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
});
