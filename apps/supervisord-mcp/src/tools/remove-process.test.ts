import fs from 'node:fs';
import { expect } from 'vitest';
import { it, program } from '../../test/serve-config.js';

it('removes only what add_process wrote, and restores a file that is still needed', async ({
  serveConfig,
}) => {
  const { call, write, files, folder, pids } = await serveConfig(
    { files: { 'conf.d/quarterdeck-theirs.conf': program('theirs') } },
    { SUPERVISORD_PROTECTED: 'db' },
  );
  const remove = (name) => call('remove_process', { name });
  await call('add_process', { name: 'db', command: 'sleep 600' });
  await call('add_process', { name: 'web', command: 'sleep 600', autostart: true });
  const before = { files: files(), pids: await pids() };
  expect((await remove('theirs')).error.code).toBe('forbidden');
  expect((await remove('db')).message).toContain('SUPERVISORD_PROTECTED');
  expect((await remove('wbe')).error.code).toBe('not_found');
  for (const text of [program('web'), '[group:site]\nprograms=web']) {
    write('z.conf', text);
    expect((await remove('web')).message).toContain('put back');
  }
  fs.rmSync(`${folder}/z.conf`);
  expect({ files: files(), pids: await pids() }).toEqual(before);

  expect((await remove('web')).status).toBe('ok');
  expect(files()).not.toContain('quarterdeck-web.conf');
  expect(await pids()).toEqual({ db: null, theirs: before.pids.theirs });
});
