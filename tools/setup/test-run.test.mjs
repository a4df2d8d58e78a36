import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { isAlive } from '@quarterdeck/testing';
import { expect, test, vi } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { workspace } from './commands.mjs';
import startTestRun from './test-run.mjs';

test.for([
  ['a failed test'],
  ['a timeout'],
  ['a crashed worker'],
  ['Ctrl+C', (pid) => process.kill(-pid, 'SIGINT')],
  ['kill -9 of Vitest', (pid) => process.kill(pid, 'SIGKILL')],
])('after %s, no process and no file of the run is left', async ([ending, interrupt]) => {
  const box = sandbox();
  const vitest = spawn(process.execPath, [`${workspace}/node_modules/vitest/vitest.mjs`, 'run', 'abandon'], {
    cwd: `${workspace}/tools`,
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
    env: {
      PATH: process.env.PATH,
      QUARTERDECK_SUITE: 'fixture',
      QUARTERDECK_TEST_REPORT: box.at('report.json'),
      ENDING: ending,
      RECORD: box.at('record.json'),
    },
  });
  // The cleaner shares this stream, so it closes only when the cleaner is done.
  const closed = once(vitest, 'close');
  let log = '';
  vitest.stderr.on('data', (chunk) => (log += chunk));
  await expect.poll(() => box.exists('record.json'), { timeout: 50_000 }).toBe(true);
  interrupt?.(vitest.pid);

  const [status] = await closed;
  const { pids, folder } = JSON.parse(box.read('record.json'));
  expect(status).not.toBe(0);
  expect(pids.filter(isAlive)).toEqual([]);
  expect(fs.existsSync(folder)).toBe(false);
  expect(log).toContain(`sleep (${pids[1]})`);
  expect(log).toContain(`sleep (${pids[2]})`);
});

test('a run within a run leaves the outer one alone', async ({ onTestFinished }) => {
  for (const name of ['PATH', 'TEST_RUN_ID', 'QUARTERDECK_TEST_FOLDER']) vi.stubEnv(name, process.env[name]);
  onTestFinished(() => void vi.unstubAllEnvs());
  const outer = { ...process.env };
  const end = startTestRun();
  const inner = process.env.QUARTERDECK_TEST_FOLDER;
  const sibling = spawn('sleep', ['60'], { env: outer });
  onTestFinished(() => void sibling.kill());
  await end();
  expect([isAlive(sibling.pid), ...[outer.QUARTERDECK_TEST_FOLDER, inner].map(fs.existsSync)]).toEqual([
    true,
    true,
    false,
  ]);
});
