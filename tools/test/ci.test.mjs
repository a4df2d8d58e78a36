import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from './sandbox.mjs';

test.each([
  ['all passes', {}, '5 passed, 0 failed, 1 skipped', 0],
  ['tests fail', { npm: 'echo "3 passed, 2 failed"; exit 1' }, '3 passed, 2 failed', 1],
  ['set-up fails', { npm: 'exit 1' }, '0 passed, 1 failed', 1],
  ['no total is printed', { npm: 'echo done' }, '0 passed, 1 failed', 1],
  ['the status belies the total', { npm: 'echo "5 passed, 0 failed"; exit 1' }, '5 passed, 1 failed', 1],
  ['lint, types and the release fail', { nx: 'exit 1' }, '5 passed, 3 failed, 1 skipped', 1],
  ['formatting is off', { prettier: 'exit 1' }, '5 passed, 1 failed, 1 skipped', 1],
  ['there is dead code and a cycle', { knip: 'exit 1' }, '5 passed, 2 failed, 1 skipped', 1],
  ['the docs have drifted and no install works', { node: 'exit 1' }, '5 passed, 2 failed, 1 skipped', 1],
])('.ci/run when %s', (_, changes, lastLine, expectedStatus) => {
  const box = sandbox();
  box.write('.ci/run', fs.readFileSync(new URL('../../.ci/run', import.meta.url), 'utf8'), 0o755);
  const programs = {
    npm: 'echo "5 passed, 0 failed, 1 skipped"',
    nx: '',
    knip: '',
    prettier: '',
    node: '',
    ...changes,
  };
  for (const [name, body] of Object.entries(programs)) box.program(`node_modules/.bin/${name}`, body);
  const { stdout, status } = spawnSync(box.at('.ci/run'), { encoding: 'utf8' });
  expect([stdout.trimEnd().split('\n').at(-1), status]).toEqual([lastLine, expectedStatus]);
});
