import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { isAlive } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { endProcessesCarrying } from './leftovers.mjs';

/** Resolves once the script has printed its first line. */
async function shell(script, id) {
  const child = spawn('sh', ['-c', script], { detached: true, env: { PATH: process.env.PATH, ID: id } });
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, line: String((await once(child.stdout, 'data'))[0]) };
}

test("it ends a run's processes and their descendants, and no other run's", async () => {
  const id = randomUUID();
  const stranger = await shell('echo; exec sleep 60', randomUUID());
  const parent = await shell(`env -i sh -c 'trap "" TERM; echo $$; exec sleep 60' & wait`, id);
  const unmarked = Number(parent.line);
  const ended = await endProcessesCarrying(id, 200);
  expect([parent.child.pid, unmarked, stranger.child.pid].map(isAlive)).toEqual([false, false, true]);
  expect(ended).toEqual([`sh (${parent.child.pid})`, expect.stringContaining(`(${unmarked})`)]);
});

test('a process may shut down in order first', async () => {
  const id = randomUUID();
  const { child } = await shell('trap "exit 7" TERM; echo; while :; do sleep 1 & wait; done', id);
  const exited = once(child, 'exit');
  await endProcessesCarrying(id, 9_000);
  expect(await exited).toEqual([7, null]);
});

test('an id that any process could hold is refused', async () => {
  await expect(endProcessesCarrying('')).rejects.toThrow('too short');
});
