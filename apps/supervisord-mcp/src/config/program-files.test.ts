import fs from 'node:fs';
import { expect, onTestFinished, vi } from 'vitest';
import { it } from '../../test/serve-config.js';

/** Lets each write into the folder fail halfway. Root may write anywhere, and no test can fill a disk. */
function failWrites(folder, code) {
  const { writeFileSync } = fs;
  const spy = vi.spyOn(fs, 'writeFileSync').mockImplementation((file, content, options) => {
    if (!String(file).startsWith(folder)) return writeFileSync(file, content, options);
    if (code === 'ENOSPC') writeFileSync(file, content.slice(0, 70), options);
    throw Object.assign(new Error(code), { code, syscall: 'write' });
  });
  onTestFinished(() => spy.mockRestore());
  return spy;
}

it('names a full or read-only disk with its repair, and leaves no file', async ({ serveConfig }) => {
  const { call, folder, files } = await serveConfig();
  for (const [code, cause, repair] of [
    ['ENOSPC', 'the disk is full', 'Free some space'],
    ['EROFS', 'read-only', 'Mount it writable, or set SUPERVISORD_PROGRAMS_DIR'],
    ['EACCES', 'lacks permission', 'that this user may write to'],
  ]) {
    const spy = failWrites(folder, code);
    expect((await call('add_process', { name: 'job', command: 'true' })).error).toMatchObject({
      code: 'not_configured',
      message: expect.stringContaining(cause),
      hint: expect.stringContaining(repair),
    });
    expect(files()).toEqual([]);
    spy.mockRestore();
  }
});

it('keeps the file of a removal that fails, also on a full disk', async ({ serveConfig }) => {
  const { call, folder, files, write } = await serveConfig();
  await call('add_process', { name: 'job', command: 'true' });
  write('other.conf', Buffer.from('; für alle\n', 'latin1'));
  failWrites(folder, 'ENOSPC');
  expect((await call('remove_process', { name: 'job' })).error).toMatchObject({
    message: expect.stringContaining('Its file was put back'),
    hint: expect.stringContaining('as UTF-8'),
  });
  expect(files()).toEqual(['other.conf', 'quarterdeck-job.conf']);
});
