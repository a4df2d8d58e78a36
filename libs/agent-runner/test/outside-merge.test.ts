import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { machineOf } from '../src/sandbox/machine.js';
import { watchMerges } from '../src/worktrees/watch-merges.js';
import { Worktrees } from '../src/worktrees/worktrees.js';
import { openProject, sh } from './project.js';
import { ask, ending } from './real-coordinator.js';
import { openSandboxedProject } from './sandboxed.js';
import { contextOf, git } from './support.js';

const commit = (name) => `echo ${name} >${name}; git add ${name}; git commit -qm ${name}`;

const WATCHFUL = { mergeWatchMs: 30 };

async function openWatched(files = {}) {
  const opened = await openProject(files, {}, WATCHFUL);
  const { project, coordinator, work } = opened;
  const worktreeOf = async ({ session_id }) =>
    (await ask(coordinator, `/sessions/${session_id}`)).session.worktree;
  const noticed = (run) =>
    expect.poll(async () => (await worktreeOf(run)).merged_commit, { timeout: 30_000 }).toBeDefined();
  const mergeByHand = (run) => git(project, 'merge', '--no-edit', `quarterdeck/${run.session_id}`);
  let count = 0;
  return {
    ...opened,
    worktreeOf,
    noticed,
    mergeByHand,
    waiting: async () => (await ask(coordinator, '/attention')).endings.map(({ session_id }) => session_id),
    /** The second merge is noticed in a later round than the first, so a whole round has passed. */
    async aRoundPasses() {
      for (const run of [await work(commit(`mark${count++}`)), await work(commit(`mark${count++}`))]) {
        mergeByHand(run);
        await noticed(run);
      }
    },
  };
}

test('a merge by hand counts, and a resume then goes on from the target', async () => {
  const { project, coordinator, work, resume, worktreeOf, noticed, mergeByHand, waiting } =
    await openWatched();
  const run = await work(commit('b'), { setup: 'touch made-by-setup' });
  sh(project, commit('mine'));
  expect(await waiting()).toEqual([run.session_id]);
  mergeByHand(run);
  await noticed(run);
  const { merged_commit, merged_at } = await worktreeOf(run);
  expect(merged_commit).toBe(git(project, 'rev-parse', 'main'));
  expect(await waiting()).toEqual([]);
  expect((await ask(coordinator, `/sessions?merged_since=${merged_at}`)).total_count).toBe(1);

  const again = await resume(run, `test -e mine; ${commit('c')}`);
  expect([again.worktree.changed_files, again.worktree.merged_commit]).toEqual([['c'], undefined]);
  expect(await waiting()).toEqual([run.session_id]);
  mergeByHand(run);
  await noticed(run);
});

test('published work counts once its merge is pulled, also while no runner ran', async () => {
  const { project, runner, newRunner, work, publish, noticed } = await openWatched();
  const other = temporaryFolder();
  sh(other, `git clone -q --bare ${project} origin; git -C ${project} remote add origin $PWD/origin`);
  const run = await work('touch b');
  const { branch } = await publish(run);
  await runner.close();
  sh(other, `git clone -q origin copy; cd copy; git merge --no-ff --no-edit origin/${branch}; git push -q`);
  sh(project, 'git pull -q origin main; git pack-refs --all');
  await newRunner();
  await noticed(run);
});

test('uncommitted work, a squash and a branch that only follows its target do not count', async () => {
  const { project, work, worktreeOf, mergeByHand, aRoundPasses, noticed } = await openWatched();
  const dirty = await work(`${commit('b')}; touch left`);
  const [squashed, uncommitted, reset] = [
    await work(commit('c')),
    await work('touch d'),
    await work(commit('e')),
  ];
  mergeByHand(dirty);
  sh(project, `git merge --squash ${squashed.worktree.branch}; git commit -qm Squash`);
  sh(uncommitted.worktree.path, 'rm d; git merge -q main');
  sh(reset.worktree.path, 'git reset -q --hard main');
  await aRoundPasses();
  for (const run of [dirty, squashed, uncommitted, reset])
    expect((await worktreeOf(run)).merged_commit).toBeUndefined();

  sh(dirty.worktree.path, 'git add left; git commit -qm Rest');
  mergeByHand(dirty);
  await noticed(dirty);
});

test('a session at work counts only after its turn, and only if that added nothing', async () => {
  const { coordinator, agent, work, begin, worktreeOf, noticed, mergeByHand, aRoundPasses } =
    await openWatched();
  const runs = [await work(commit('b')), await work(commit('c'))];
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  agent.act = async ({ run, cwd }) => {
    if (run.parameters.prompt.includes('mark')) return;
    await gate;
    if (run.session_id === runs[1].session_id) sh(cwd, 'touch more');
  };
  const turns = await Promise.all(runs.map(({ session_id }) => begin('true', { session_id })));
  runs.forEach(mergeByHand);
  await aRoundPasses();
  for (const run of runs) expect((await worktreeOf(run)).merged_commit).toBeUndefined();
  open();
  for (const turn of turns) await ending(coordinator, turn);
  await noticed(runs[0]);
  expect((await worktreeOf(runs[1])).merged_commit).toBeUndefined();
});

test('looking writes nothing, runs no filter, and asks git once about sessions that only wait', async () => {
  const bin = temporaryFolder();
  const log = path.join(bin, 'log');
  const script = `#!/bin/sh\necho "$*" >>${log}\nexec ${sh(bin, 'command -v git')} "$@"\n`;
  fs.writeFileSync(path.join(bin, 'git'), script, { mode: 0o755 });
  const { project, runner, newRunner, work, noticed, mergeByHand } = await openWatched({
    '.gitattributes': 'b filter=ours\n',
  });
  const filtered = path.join(bin, 'filtered');
  git(project, 'config', 'filter.ours.clean', `touch ${filtered}; cat`);
  const [run, ...others] = [await work(commit('b')), await work(commit('c')), await work('touch d')];
  await runner.close();
  mergeByHand(run);
  // git has to read a file whose time has changed.
  sh(run.worktree.path, `touch -d 2020-01-01 b; rm ${filtered}`);
  const files = () => sh(project, 'find .git -printf "%p %T@\\n" | sort');
  const before = files();
  await newRunner({ PATH: `${bin}:${process.env.PATH}` });
  await noticed(run);
  expect([files(), fs.existsSync(filtered)]).toEqual([before, false]);
  const calls = fs.readFileSync(log, 'utf8');
  expect(calls.match(/--merged=/g)).toHaveLength(1);
  for (const { session_id } of others) expect(calls).not.toContain(session_id);
});

test("a sandboxed session's work counts, whether it or a person committed it", async () => {
  const { project, work, sessionOf } = await openSandboxedProject({ runnerOptions: WATCHFUL });
  const [own, left] = [await work(commit('b')), await work('touch c')];
  sh(left.worktree.path, 'git add c; git commit -qm C');
  for (const { worktree } of [own, left]) git(project, 'merge', '--no-edit', worktree.branch);
  for (const run of [own, left])
    await expect
      .poll(async () => (await sessionOf(run)).worktree.merged_commit, { timeout: 30_000 })
      .toBeDefined();
});

test('a coordinator below API level 5 hears of no merge, until it is upgraded', async () => {
  const { project, home, runner, work } = await openProject();
  const { session_id, run_id, worktree } = await work(commit('b'));
  await runner.close();
  git(project, 'merge', worktree.branch);
  const asked = [];
  const coordinator = { level: 4, rounds: 0 };
  const api = {
    get level() {
      coordinator.rounds++;
      return coordinator.level;
    },
    restingAfter: async () => asked.push('rest') && run_id,
    post: async (route) => asked.push(route),
  };
  const { settings, logger } = contextOf({ QUARTERDECK_HOME: home });
  const worktrees = new Worktrees(machineOf(settings, { PATH: process.env.PATH }));
  const watch = watchMerges(worktrees, api, { logger, signal: new AbortController().signal, everyMs: 5 });
  onTestFinished(() => watch.stop());
  await expect.poll(() => coordinator.rounds).toBeGreaterThan(2);
  expect(asked).toEqual([]);
  coordinator.level = 5;
  await expect.poll(() => asked).toEqual(['rest', `/runner/sessions/${session_id}/merged`]);
});
