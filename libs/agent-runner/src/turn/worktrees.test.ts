import fs from 'node:fs';
import path from 'node:path';
import { newId } from '@quarterdeck/coordinator-protocol';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { git, repositoryWith } from '../../test/support.js';
import { Worktrees } from './worktrees.js';

const unused = (): boolean => false;
const write = (folder: string, name: string): void => fs.writeFileSync(path.join(folder, name), 'new');
function setUp(): { project: string; worktrees: Worktrees; id: string } {
  const project = repositoryWith({ 'a.txt': 'a', 'app/b.txt': 'b', '.gitignore': '*.log' });
  return { project, worktrees: new Worktrees(temporaryFolder(), cleanEnvironment()), id: newId('ses') };
}

test('one without changes goes with its branch, and a resume gets it back in the same place', async () => {
  const { project, worktrees, id } = setUp();
  const first = await worktrees.open(path.join(project, 'app'), id);
  expect(fs.readdirSync(first.cwd)).toEqual(['b.txt']);
  const report = await first.close(unused);
  expect(report).toMatchObject({ branch: `quarterdeck/${id}`, changed_files: [], removed: true });
  expect([fs.existsSync(report.path), git(project, 'branch')]).toEqual([false, '* main']);
  const again = await worktrees.open(path.join(project, 'app'), id, report);
  expect([again.cwd, fs.readdirSync(again.cwd)]).toEqual([first.cwd, ['b.txt']]);
});

test('lists committed, edited and new files, and leaves the project alone', async () => {
  const { project, worktrees, id } = setUp();
  const { cwd, close } = await worktrees.open(project, id);
  git(cwd, 'mv', 'a.txt', 'moved.txt');
  git(cwd, 'commit', '-m', 'Move');
  write(cwd, 'app/b.txt');
  write(cwd, 'ünï "code".txt');
  const changed_files = ['a.txt', 'app/b.txt', 'moved.txt', 'ünï "code".txt'];
  expect(await close(unused)).toMatchObject({ changed_files, removed: false });
  expect(git(project, 'status', '--porcelain')).toBe('');
});

test.each<[string, (cwd: string) => unknown]>([
  ['an ignored file', (cwd) => write(cwd, 'findings.log')],
  ['a commit that changes nothing', (cwd) => git(cwd, 'commit', '--allow-empty', '-m', 'Note')],
  [
    'a commit on a detached head',
    (cwd) => git(cwd, 'checkout', '--detach') + git(cwd, 'commit', '--allow-empty', '-m', 'N'),
  ],
  [
    'a commit that was left behind',
    (cwd) => git(cwd, 'commit', '--allow-empty', '-m', 'N') + git(cwd, 'checkout', 'HEAD~'),
  ],
  ['a state that git cannot read', (cwd) => write(cwd, '.git')],
])('one with %s stays', async (_, work) => {
  const { project, worktrees, id } = setUp();
  const { cwd, close } = await worktrees.open(project, id);
  work(cwd);
  expect([(await close(unused)).removed, fs.existsSync(cwd)]).toEqual([false, true]);
});

test('one that another run works in stays', async () => {
  const { project, worktrees, id } = setUp();
  expect((await (await worktrees.open(project, id)).close(() => true)).removed).toBe(false);
});

test('commits are found again without a report, also when the folder was deleted and the project moved on', async () => {
  const { project, worktrees, id } = setUp();
  const { cwd } = await worktrees.open(project, id);
  write(cwd, 'a.txt');
  git(cwd, 'commit', '-am', 'Edit');
  fs.rmSync(cwd, { recursive: true });
  write(project, 'app/b.txt');
  git(project, 'commit', '-am', 'Move on');
  const report = await (await worktrees.open(project, id)).close(unused);
  expect(report).toMatchObject({ path: cwd, changed_files: ['a.txt'], removed: false });
});

test('sessions at once each get their own, whatever their ids', async () => {
  const { project, worktrees } = setUp();
  const opened = await Promise.all(['../up', '-x y', 'a.lock'].map((id) => worktrees.open(project, id)));
  expect(new Set(opened.map(({ cwd }) => cwd)).size).toBe(3);
  expect(new Set(opened.map(({ cwd }) => path.dirname(cwd))).size).toBe(1);
  expect((await Promise.all(opened.map(({ close }) => close(unused)))).every(({ removed }) => removed)).toBe(
    true,
  );
});

test('a folder that is no repository is refused with the cause', async () => {
  const { worktrees, id } = setUp();
  await expect(worktrees.open(temporaryFolder(), id)).rejects.toThrow(
    /not a git repository.*without worktree/s,
  );
});
