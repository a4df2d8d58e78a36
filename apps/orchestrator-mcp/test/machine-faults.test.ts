import fs from 'node:fs';
import path from 'node:path';
import { loadSqlite } from '@quarterdeck/database';
import { expect, onTestFinished, test, vi } from 'vitest';
import { newHome, startHeld } from './home.js';

const HOUR_MS = 3_600_000;

/** Moves this process's wall clock, which goes on running, and leaves the monotonic one alone. */
function stepClock(ms) {
  onTestFinished(() => void vi.useRealTimers());
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms, shouldAdvanceTime: true });
}

test.each([-HOUR_MS, 2 * HOUR_MS])(
  'a clock step of %i ms ends neither a wait, a run nor the local coordinator',
  async (ms) => {
    const home = newHome();
    const background = home.begin(['local', 'run']);
    await background.logLine('listening');
    const facade = home.open();
    const { session_id, finish } = await startHeld(facade);
    const waiting = facade.call('get_agent_session_result', { session_id, timeout_seconds: 40 });
    const timingOut = facade.call('start_agent_session', { prompt: 'sleep 600', timeout_seconds: 3 });
    await expect
      .poll(async () => (await facade.call('list_agent_sessions', { status: 'running' })).data.total_count)
      .toBe(2);
    stepClock(ms);

    const { status, data } = await timingOut;
    expect([status, data.status]).toEqual(['warning', 'running']);
    finish();
    expect(await waiting).toMatchObject({ status: 'ok', data: { result_text: 'all done' } });
    expect(background.output.stderr).not.toContain('stopping');
  },
);

function failWrites(method, code, isAffected) {
  const real = fs[method];
  const spy = vi.spyOn(fs, method).mockImplementation((file, ...rest) => {
    if (!isAffected(String(file))) return real(file, ...rest);
    throw Object.assign(new Error(code), { code, path: file, syscall: 'open' });
  });
  onTestFinished(() => spy.mockRestore());
}

test.each([
  ['mkdirSync', 'work', 'EROFS', 'Mount it writable'],
  ['openSync', 'coordinator.log', 'EACCES', 'Correct its permissions'],
  ['openSync', 'coordinator.log', 'ENOSPC', 'Free some space'],
])(
  'when %s of %s meets %s, the first call gives the file and the repair',
  async (method, name, code, repair) => {
    const home = newHome();
    const file = path.join(home.folder, name);
    failWrites(method, code, (each) => each === file);
    expect((await home.open().call('list_agent_sessions')).error).toMatchObject({
      code: 'not_configured',
      message: expect.stringContaining(file),
      hint: expect.stringContaining(repair),
      retryable: false,
    });
  },
);

test('a background process that cannot write tells its starter the repair', async () => {
  const home = newHome();
  failWrites('mkdirSync', 'ENOSPC', (folder) => folder.includes('runners'));
  const { status, stdout } = await home.cli(['local', 'run']);
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    { code: 'not_configured', hint: expect.stringContaining('Free some space') },
  ]);
});

test("a new process reads under another program's write lock, and works once that is gone", async () => {
  const home = newHome();
  const first = home.begin(['local', 'run']);
  await first.logLine('listening');
  await first.stop();
  const other = new (await loadSqlite())(path.join(home.folder, 'orchestrator.db'));
  onTestFinished(() => void other.close());
  other.exec('begin immediate');

  await home.begin(['local', 'run']).logLine('listening');
  const { call } = home.open();
  expect(await call('list_agent_sessions')).toMatchObject({ status: 'ok', data: { total_count: 0 } });
  const starting = call('start_agent_session', { prompt: 'say done' });
  other.exec('rollback');
  expect((await starting).data.result_text).toBe('done');
});

test('a new process reads a database that takes no writes, and a change names the repair', async () => {
  const home = newHome();
  const first = home.begin(['local', 'run']);
  await first.logLine('listening');
  await first.stop();
  const { prototype } = await loadSqlite();
  const { prepare } = prototype;
  const spy = vi.spyOn(prototype, 'prepare').mockImplementation(function (sql) {
    if (sql === 'begin immediate') prepare.call(this, 'pragma query_only = on').run();
    return prepare.call(this, sql);
  });
  onTestFinished(() => spy.mockRestore());

  await home.begin(['local', 'run']).logLine('listening');
  const { call } = home.open();
  expect((await call('list_agent_sessions')).status).toBe('ok');
  expect((await call('start_agent_session', { prompt: 'say done' })).error).toMatchObject({
    code: 'not_configured',
    hint: expect.stringContaining('permissions'),
  });
});
