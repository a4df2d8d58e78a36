import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { isAlive, temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { contextOf, folderWith } from '../../test/support.js';
import { type ProcessGroup, ProcessGroups } from './process-groups.js';
import { psTable } from './process-table.js';
import { takeSlot } from './slot.js';

const env = { PATH: process.env.PATH ?? '' };

/** The script prints the id of a process that it started. */
async function start(
  groups: ProcessGroups,
  script: string,
): Promise<ProcessGroup & { pids: [number, number] }> {
  const group = await groups.start(['sh', '-c', script], temporaryFolder(), env);
  onTestFinished(() => group.end());
  const [printed] = (await once(group.child.stdout, 'data')) as [Buffer];
  return { ...group, pids: [Number(group.child.pid), Number(printed.toString())] };
}

test('ends the whole group, also what ignores SIGTERM', async () => {
  const folder = temporaryFolder();
  const group = await start(new ProcessGroups(folder, 50), 'trap "" TERM; sleep 60 & echo $!; wait');
  expect(group.pids.map(isAlive)).toEqual([true, true]);
  await group.end();
  expect(group.pids.map(isAlive)).toEqual([false, false]);
  expect(fs.readdirSync(folder)).toEqual([]);
});

test('lets a program use its grace', async () => {
  const script = 'trap "sleep 0.1; exit 7" TERM; echo $$; while :; do sleep 0.05; done';
  const group = await start(new ProcessGroups(temporaryFolder(), 30_000), script);
  await group.end();
  expect(group.child.exitCode).toBe(7);
});

test('ends a group that a member started', async () => {
  const detach = `console.log(child_process.spawn("sleep", ["60"], { detached: true }).pid + "")`;
  const group = await start(new ProcessGroups(temporaryFolder(), 50), `"${process.execPath}" -e '${detach}'`);
  group.adoptDescendants();
  await group.end();
  expect(group.pids.map(isAlive)).toEqual([false, false]);
});

test('explains why a program does not start, and takes none from the project', async () => {
  const cwd = folderWith({ broken: '#!/absent/interpreter\n' }, 0o755);
  const groups = new ProcessGroups(temporaryFolder(), 50);
  await expect(groups.start(['broken'], cwd, { PATH: '.:' })).rejects.toThrow("is not on the runner's PATH");
  await expect(groups.start(['./broken'], cwd, env)).rejects.toThrow('interpreter');
  await expect(groups.start(['sh', 'a\0b'], cwd, env)).rejects.toThrow('NUL');
});

test("the next start reaps a dead runner's groups, with or without their leader, and no living runner's", async () => {
  const { settings, logger } = contextOf();
  const take = (): ReturnType<typeof takeSlot> => takeSlot(settings.home, 50, logger);
  const [first, living, third] = [await take(), await take(), await take()];
  const led = await start(first.groups, 'sleep 60 & echo $!; exec env -i sleep 60');
  const orphaned = await start(third.groups, 'sleep 60 & echo $!');
  const spared = await start(living.groups, 'sleep 60 & echo $!; wait');
  await expect.poll(() => orphaned.child.exitCode).toBe(0);
  first.release();
  third.release();

  const next = await take();
  expect(next.folder).toBe(first.folder);
  expect([...led.pids, ...orphaned.pids].filter(isAlive)).toEqual([]);
  expect(spared.pids.map(isAlive)).toEqual([true, true]);
  next.release();
  living.release();
});

test('leaves alone an id that now belongs to another process', async () => {
  const stranger = await start(new ProcessGroups(temporaryFolder(), 50), 'sleep 60 & echo $!; wait');
  const folder = temporaryFolder();
  fs.writeFileSync(
    path.join(folder, `group-${stranger.pids[0]}.json`),
    '{"mark": "old", "birth": "earlier"}',
  );
  fs.writeFileSync(path.join(folder, `group-${stranger.pids[1]}.json`), '');
  expect(await new ProcessGroups(folder, 50).endLeftovers()).toBe(0);
  expect(stranger.pids.map(isAlive)).toEqual([true, true]);
  expect(fs.readdirSync(folder)).toEqual([]);
});

test('ps tells the same where there is no /proc', async () => {
  const { pids } = await start(new ProcessGroups(temporaryFolder(), 50), 'sleep 60 & echo $!; wait');
  expect(psTable.living()).toContainEqual({ pid: pids[1], parent: pids[0], group: pids[0] });
  expect(psTable.startTimeOf(pids[0])).toMatch(/\d\d:\d\d/);
  expect(psTable.environmentOf(pids[0])).toContain('QUARTERDECK_PROCESS_MARK=');
});
