import fs from 'node:fs';
import path from 'node:path';
import { Settings } from '@quarterdeck/base';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';
import { expect, test, vi } from 'vitest';
import { CREATE } from '../test/notes.js';
import { checkDatabase, openDatabase } from './index.js';

test('a check creates nothing, migrates nothing and refuses a newer schema', async () => {
  const settings = new Settings({ program: 'test', env: cleanEnvironment() });
  const [first, second] = ['first', 'second'].map((name) => ({ name, up: vi.fn(async () => {}) }));
  const options = (...migrations) => ({ settings, name: 'notes', urlSetting: 'NOTES_URL', migrations });
  expect(await checkDatabase(options(first))).toContain('created at first use');
  expect(fs.existsSync(settings.home)).toBe(false);

  await (await openDatabase(options(first))).close();
  expect(await checkDatabase(options(first, second))).toMatch(/notes\.db$/);
  expect(second.up).not.toHaveBeenCalled();
  await (await openDatabase(options(first, second))).close();
  expect(second.up).toHaveBeenCalledOnce();
  await expect(checkDatabase(options(first))).rejects.toThrow('newer');
});

function notesIn(home: string) {
  const settings = new Settings({ program: 'test', env: { QUARTERDECK_HOME: home }, findDotenv: false });
  return { settings, name: 'notes', urlSetting: 'NOTES_URL', migrations: [CREATE] };
}

test.each(['file', 'file/home'])('a check fails if the home folder cannot be made at "%s"', async (home) => {
  const folder = temporaryFolder();
  fs.writeFileSync(path.join(folder, 'file'), '', { mode: 0o700 });
  await expect(checkDatabase(notesIn(path.join(folder, home)))).rejects.toMatchObject({
    code: 'not_configured',
    hint: expect.stringContaining('QUARTERDECK_HOME'),
  });
});

test('a check finds damage in a table that opening never reads', async () => {
  const options = notesIn(temporaryFolder());
  await (await openDatabase(options)).close();
  const file = path.join(options.settings.home, 'notes.db');
  const bytes = fs.readFileSync(file);
  fs.writeFileSync(file, bytes.fill(7, bytes.length - 4096));
  await expect(checkDatabase(options)).rejects.toThrow(`${file} is damaged`);
});
