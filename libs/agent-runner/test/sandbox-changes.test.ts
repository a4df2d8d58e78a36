import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { openSandboxedProject } from './sandboxed.js';
import { git } from './support.js';

test("a dry run checks a later session's merge in the sandbox of the work before it", async () => {
  const { userHome, work, job } = await openSandboxedProject({ files: { 't.sh': 'true' } });
  const key = path.join(userHome, '.ssh/key');
  const boxed = await work(`echo 'cat ${key} || echo hidden' >t.sh`, { check: 'sh t.sh' });
  const free = await work('touch b', { agent_name: 'free', check: 'sh t.sh' });
  const session_ids = [boxed.session_id, free.session_id];
  const { results } = await job({ kind: 'merge', session_ids, dry_run: true });
  for (const { check } of results) expect(check.output).toContain('hidden');
  expect(results[1].warnings).toEqual([expect.stringContaining('sandbox of an earlier session')]);
});

test('a session that began without a sandbox is refused one, and can go on without', async () => {
  const { define, work, resume } = await openSandboxedProject();
  const first = await work('touch b', { agent_name: 'free' });
  define('free', { sandbox: true });
  expect((await resume(first, 'ls')).error).toContain('began without one');
  define('free');
  expect((await resume(first, 'ls')).status).toBe('completed');
});

test("what read names in the user's home folder is in the sandbox's too, and stays read-only", async () => {
  const { userHome, work } = await openSandboxedProject({
    sandbox: { read: ['~/.npmrc', '~/.config/tool'] },
  });
  fs.mkdirSync(path.join(userHome, '.config/tool'), { recursive: true });
  fs.writeFileSync(path.join(userHome, '.config/tool/conf'), 'one\n');
  fs.writeFileSync(path.join(userHome, '.npmrc'), 'two\n');
  const show = 'cat ~/.config/tool/conf ~/.npmrc';
  const run = await work(`(echo x >~/.npmrc; echo x >~/.config/tool/conf) 2>/dev/null; ${show}`, {
    setup: show,
  });
  expect(run.result.result_text.trim()).toBe('one\ntwo');
});

test("a sandbox's state outlasts a discard and a refused deletion, and goes once the session is deleted", async () => {
  const { home, coordinator, work, resume, job } = await openSandboxedProject();
  const { session_id } = await work('touch b; echo remembered >~/note');
  const remove = async () =>
    (await fetch(`${coordinator.url}/sessions/${session_id}`, { method: 'DELETE' })).status;
  await job({ kind: 'discard', session_id });

  const resumed = resume(
    { session_id },
    'touch ~/began; until [ -e ~/go ]; do sleep 0.05; done; touch c; cat ~/note',
  );
  const state = path.join(home, 'sandboxes', session_id);
  await expect.poll(() => fs.existsSync(path.join(state, 'agent/home/began'))).toBe(true);
  expect(await remove()).toBe(409);
  fs.writeFileSync(path.join(state, 'agent/home/go'), '');
  expect((await resumed).result.result_text).toBe('remembered\n');

  expect((await job({ kind: 'discard', session_id })).ref).toEqual(expect.any(String));
  expect(await remove()).toBe(200);
  await expect.poll(() => fs.readdirSync(path.join(home, 'sandboxes'))).toEqual([]);
});

test("deleting a session removes its agent's state, also if it had no worktree or that was removed by hand", async () => {
  const { project, home, coordinator, work, job } = await openSandboxedProject();
  const [bare, emptied] = [await work('true', { worktree: false }), await work('touch b')];
  git(project, 'worktree', 'remove', '--force', emptied.worktree.path);
  git(project, 'branch', '-D', emptied.worktree.branch);
  for (const { session_id } of [bare, emptied]) {
    await job({ kind: 'discard', session_id });
    await fetch(`${coordinator.url}/sessions/${session_id}`, { method: 'DELETE' });
  }
  const left = (...parts) => fs.readdirSync(path.join(home, 'sandboxes', ...parts));
  await expect.poll(() => [left(), left(emptied.session_id)]).toEqual([[emptied.session_id], ['git']]);
});

test("deleting a session leaves its worktree, and its sandbox's state with it", async () => {
  const { home, coordinator, runner, work, job } = await openSandboxedProject();
  const { session_id, worktree } = await work('touch b ~/note');
  expect((await fetch(`${coordinator.url}/sessions/${session_id}`, { method: 'DELETE' })).status).toBe(200);
  expect((await job({ kind: 'list', runner_id: runner.runnerId })).worktrees).toMatchObject([
    { session_id, path: worktree.path, state: 'unmerged' },
  ]);
  expect(fs.existsSync(path.join(home, 'sandboxes', session_id, 'agent/home/note'))).toBe(true);
});

test("a deleted session's private repository stays if nothing has looked for work in it", async () => {
  const { project, home, runner, work, job } = await openSandboxedProject();
  const { session_id, worktree } = await work('echo stashed >a.txt; git stash -q; touch b');
  fs.rmSync(worktree.path, { recursive: true });
  await job({ kind: 'discard', session_id, runner_id: runner.runnerId });
  const state = path.join(home, 'sandboxes', session_id);
  expect(fs.readdirSync(state)).toEqual(['git']);
  expect(git(project, `--git-dir=${state}/git`, 'show', 'stash:a.txt')).toBe('stashed');
});
