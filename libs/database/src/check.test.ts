import fs from 'node:fs';
import { Settings } from '@quarterdeck/mcp-core';
import { cleanEnvironment } from '@quarterdeck/testing';
import { expect, test, vi } from 'vitest';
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
