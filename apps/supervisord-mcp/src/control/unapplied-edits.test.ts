import fs from 'node:fs';
import { expect, it } from 'vitest';
import { program } from '../../test/serve-config.js';
import { serve } from '../../test/serve.js';

const { call, daemon } = await serve({
  env: { PYTHONPATH: ['.', process.env.PYTHONPATH].filter(Boolean).join(':') },
  files: { 'conf.d/a.conf': program('web') + program('other') },
});
const edit = (text) => fs.writeFileSync(`${daemon.folder}/conf.d/a.conf`, text);

it('says that an edit waits, for the group that has one', async () => {
  edit(program('web', 700) + program('other'));
  expect(await call('restart_process', { name: 'web' })).toMatchObject({
    status: 'warning',
    message: expect.stringMatching(/restarted.*edit to the config of web waits.*apply_config/),
  });
  expect((await call('restart_process', { name: 'other' })).status).toBe('ok');
});

it('still starts a process when the files are broken', async () => {
  await call('stop_process', { name: 'other' });
  edit('[program:web]\n');
  expect(await call('start_process', { name: 'other' })).toMatchObject({
    status: 'warning',
    message: expect.stringMatching(/started.*supervisord rejects its config files/),
  });
});

it('still restarts a process when reading the files makes the daemon fail', async () => {
  fs.writeFileSync(`${daemon.folder}/faulty.py`, 'def (');
  edit(`${program('web')}[eventlistener:x]\ncommand=cat\nevents=TICK_60\nresult_handler=faulty:handle`);
  expect((await call('reload_config')).message).toContain('HTTP 500');
  expect((await call('restart_process', { name: 'web' })).success).toBe(true);
});
