import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from './sandbox.mjs';

const npm = (quick, slow = 'echo "2 passed, 0 failed"') => ({
  npm: `if [ "$1" = test ]; then ${quick}; else ${slow}; fi`,
});
const PASS = 'echo "5 passed, 0 failed, 1 skipped"';

function runCi(changes) {
  const box = sandbox();
  box.write('.ci/run', fs.readFileSync(new URL('../../.ci/run', import.meta.url), 'utf8'), 0o755);
  const programs = {
    ...npm(PASS),
    nx: '',
    eslint: '',
    tsc: '',
    knip: '',
    prettier: '',
    node: '',
    ...changes,
  };
  for (const [name, body] of Object.entries(programs)) box.program(`node_modules/.bin/${name}`, body);
  return spawnSync(box.at('.ci/run'), { encoding: 'utf8' });
}

test.each([
  ['all passes', {}, '7 passed, 0 failed, 1 skipped', 0],
  ['tests fail', npm('echo "3 passed, 2 failed"; exit 1'), '5 passed, 2 failed', 1],
  ['set-up fails', { npm: 'exit 1' }, '0 passed, 2 failed', 1],
  ['no total is printed', npm('echo done'), '2 passed, 1 failed', 1],
  ['no test ran', npm('echo "0 passed, 0 failed"'), '2 passed, 1 failed', 1],
  ['the status belies the total', npm('echo "5 passed, 0 failed"; exit 1'), '7 passed, 1 failed', 1],
  [
    'a slow suite fails',
    npm(PASS, 'echo "1 passed, 1 failed, 2 skipped"; exit 1'),
    '6 passed, 1 failed, 3 skipped',
    1,
  ],
  ['the slow suites crash', npm(PASS, 'exit 1'), '5 passed, 1 failed, 1 skipped', 1],
  ['lint fails', { eslint: 'exit 1' }, '7 passed, 1 failed, 1 skipped', 1],
  ['types are wrong, in Node and in the page', { tsc: 'exit 1' }, '7 passed, 2 failed, 1 skipped', 1],
  ['the release fails', { nx: 'exit 1' }, '7 passed, 1 failed, 1 skipped', 1],
  ['formatting is off', { prettier: 'exit 1' }, '7 passed, 1 failed, 1 skipped', 1],
  ['there is dead code or a cycle', { knip: 'exit 1' }, '7 passed, 1 failed, 1 skipped', 1],
  ['the static checks are killed', { eslint: 'kill -9 $PPID' }, '7 passed, 1 failed, 1 skipped', 1],
  ['no package installs and the docs have drifted', { node: 'exit 1' }, '7 passed, 2 failed, 1 skipped', 1],
])('.ci/run when %s', (_, changes, lastLine, expectedStatus) => {
  const { stdout, status } = runCi(changes);
  expect([stdout.trimEnd().split('\n').at(-1), status]).toEqual([lastLine, expectedStatus]);
});

test('.ci/run waits for a check that outlasts the tests, and shows what it says', () => {
  const { stdout, status } = runCi({ eslint: 'sleep 0.3; echo "a.ts: no-console"; exit 1' });
  expect(stdout).toMatch(/a\.ts: no-console.*Failed: nice eslint/s);
  expect(status).toBe(1);
});
