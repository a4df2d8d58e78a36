import { it } from './serve-config.js';

it.concurrent.for([
  { status: 2, exitcodes: '0,2', kind: 'finished' },
  { status: 0, exitcodes: '2', kind: 'crashed' },
])(
  'takes status $status with exitcodes=$exitcodes as $kind',
  async ({ status, exitcodes, kind }, { expect, serveConfig }) => {
    const { call, write } = await serveConfig();
    const isFine = kind === 'finished';
    write(
      'job.conf',
      `[program:job]\ncommand=sh -c "exit ${status}"\nstartsecs=0\nautorestart=false\nexitcodes=${exitcodes}`,
    );
    const applied = await call('apply_config');
    // On a busy machine the exit can come after the watch has ended.
    if (!applied.message.includes('RUNNING')) expect(applied.success).toBe(isFine);

    await call('wait_for_process', { name: 'job', state: 'EXITED' });
    expect((await call('diagnose_process', { name: 'job' })).data).toMatchObject({
      kind,
      exit_status: status,
    });
    expect((await call('list_processes', { name: 'job', endings: true })).data.processes[0].ending).toBe(
      kind,
    );
    expect((await call('diagnose_process')).data.total_count).toBe(isFine ? 0 : 1);
    await expect
      .poll(async () => (await call('restart_process', { name: 'job' })).data.results[0])
      .toMatchObject({
        success: isFine,
        state: 'EXITED',
        message: expect.stringContaining(`status ${status}`),
      });
  },
);

it.concurrent(
  'tells a process that a signal killed from one that was stopped',
  async ({ expect, serveConfig }) => {
    const { call, write } = await serveConfig();
    write('job.conf', '[program:job]\ncommand=sleep 600\nstartsecs=0\nautorestart=false');
    const row = async () => (await call('list_processes', { name: 'job', endings: true })).data.processes[0];
    await call('apply_config');
    await call('signal_process', { name: 'job', signal: 'KILL' });
    await expect.poll(row).toMatchObject({ state: 'EXITED', ending: 'killed' });
    await call('start_process', { name: 'job' });
    await call('stop_process', { name: 'job' });
    expect(await row()).toEqual({ name: 'job', state: 'STOPPED', pid: null });
  },
);
