// test-run.test.mjs runs this test, which starts daemons and then goes wrong in the way that ENDING names.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { runBin, startPostgres, startSupervisord, temporaryFolder } from '@quarterdeck/testing';
import { beforeAll, test } from 'vitest';

const { ENDING, RECORD, PATH, QUARTERDECK_TEST_FOLDER: folder } = process.env;

async function startDaemons() {
  await startPostgres();
  const postgres = fs
    .readdirSync(folder)
    .find((name) => fs.existsSync(`${folder}/${name}/data/postmaster.pid`));
  const supervisord = await startSupervisord();
  return [`${folder}/${postgres}/data/postmaster.pid`, `${supervisord.folder}/s.pid`].map(pidIn);
}

async function pidIn(file) {
  while (!fs.existsSync(file) || fs.statSync(file).size === 0) await setTimeout(10);
  return parseInt(fs.readFileSync(file, 'utf8'));
}

/** Like the local coordinator, it outlives the bin that started it. That bin has a PATH of its own. */
async function startOrphan() {
  const script = `${temporaryFolder()}/detach.mjs`;
  fs.writeFileSync(
    script,
    `import { spawn } from 'node:child_process';
    const child = spawn('/bin/sleep', ['600'], { detached: true, stdio: 'ignore' });
    child.unref();
    process.stdout.write(String(child.pid));`,
  );
  return Number((await runBin(script, [], { PATH: '' })).stdout);
}

beforeAll(async () => {
  const pids = [
    process.pid,
    spawn('sleep', ['600'], { detached: true, stdio: 'ignore', env: { PATH } }).pid,
    await startOrphan(),
    ...(await Promise.all(ENDING === 'a crashed worker' ? await startDaemons() : [])),
  ];
  fs.writeFileSync(`${RECORD}.new`, JSON.stringify({ pids, folder }));
  fs.renameSync(`${RECORD}.new`, RECORD);
});

test('goes wrong', { timeout: ENDING === 'a timeout' ? 1 : 60_000 }, async () => {
  if (ENDING === 'a failed test') throw new Error('As planned');
  if (ENDING === 'a crashed worker') process.kill(process.pid, 'SIGKILL');
  await new Promise(() => undefined);
});
