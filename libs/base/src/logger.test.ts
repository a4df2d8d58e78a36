import { expect, it } from 'vitest';
import { AppError, createContext, failedCheck, passedSettingsCheck, Settings, toAppError } from './index.js';

const settingsOf = (env) =>
  new Settings({
    program: 'p',
    specs: [{ name: 'KEY', description: '', secret: true }],
    env,
    findDotenv: false,
  });

it('logs from its level up, with secrets and credentials masked in messages, fields and causes', async () => {
  const lines = [];
  const { logger } = createContext(settingsOf({ KEY: 'key-12345', LOG_LEVEL: 'Warning' }), {
    write: (line) => lines.push(JSON.parse(line)),
  });
  logger.info('hidden');
  logger.warn('with key-12345', {
    error: new Error('outer', { cause: new Error('at ftp://me:other@host') }),
  });
  await logger.flush();
  expect(lines).toMatchObject([
    { level: 'warn', msg: 'with [redacted]', error: { cause: { message: 'at ftp://me:[redacted]@host' } } },
  ]);
});

it('makes a check of any error, with a repair where one is known', () => {
  const full = Object.assign(new Error('raw'), { code: 'ENOSPC', path: '/data/x' });
  expect(
    [new AppError('conflict', 'Busy.', { hint: 'Wait.' }), full, 'odd'].map((error) =>
      failedCheck('c', error),
    ),
  ).toMatchObject([
    { status: 'error', detail: 'Busy.', repair: 'Wait.' },
    { detail: '/data/x cannot be used: the disk is full (ENOSPC).', repair: expect.stringContaining('Free') },
    { detail: 'odd', repair: undefined },
  ]);
  expect(toAppError(Object.assign(new Error(), { code: 'EPERM', syscall: 'kill' }))).toBeUndefined();
  expect(passedSettingsCheck(settingsOf({})).detail).toContain('no .env');
});
