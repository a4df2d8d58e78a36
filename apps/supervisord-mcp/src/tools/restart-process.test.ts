import fs from 'node:fs';
import { expect, it } from 'vitest';
import { POOL, serve, STUBBORN } from '../../test/serve.js';

const { daemon, call, status, until } = await serve({
  programs: `${POOL}\n${STUBBORN}\n[program:app]\ncommand=%(here)s/app.sh\nautostart=false\nstartsecs=0`,
});

it('is an error, with every row, when one member fails', async () => {
  const { message, success, data } = await call('restart_process', { name: 'site' });
  expect([success, message]).toEqual([false, 'Restarted 3 of 4 processes. Failed: site:mail.']);
  expect(data.results.filter(({ state }) => state === 'RUNNING')).toHaveLength(3);
});

it('finishes although it is cancelled during the stop', async () => {
  await until('deaf', 'RUNNING');
  const { pid } = await status('deaf');
  const controller = new AbortController();
  const pending = call('restart_process', { name: 'deaf' }, { signal: controller.signal }).catch(
    () => undefined,
  );
  await until('deaf', 'STOPPING');
  controller.abort();
  await pending;
  await until('deaf', 'RUNNING');
  expect((await status('deaf')).pid).not.toBe(pid);
});

it.each([
  ['is gone', (file) => fs.rmSync(file)],
  ['is no longer executable', (file) => fs.chmodSync(file, 0o644)],
])('says that the process is now down when its command %s', async (_, spoil) => {
  const file = `${daemon.folder}/app.sh`;
  fs.writeFileSync(file, '#!/bin/sh\nexec sleep 600\n', { mode: 0o755 });
  expect((await call('start_process', { name: 'app' })).status).toBe('ok');
  spoil(file);
  const { message, data } = await call('restart_process', { name: 'app' });
  expect(message).toMatch(/is now STOPPED.*app\.sh/);
  expect(data.results).toMatchObject([{ success: false, state: (await status('app')).state, pid: null }]);
});
