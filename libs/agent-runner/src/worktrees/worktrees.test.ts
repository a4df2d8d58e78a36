import fs from 'node:fs';
import path from 'node:path';
import { newId } from '@quarterdeck/coordinator-protocol';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { folderWith, git, repositoryWith, settingsOf } from '../../test/support.js';
import { failureText } from '../turn/failure-text.js';
import { repairWorktreeRecord } from './masked-records.js';
import { Worktrees } from './worktrees.js';

const unused = (): boolean => false;
const write = (folder: string, name: string): void => fs.writeFileSync(path.join(folder, name), 'new');
function setUp(root = temporaryFolder()) {
  const project = repositoryWith({ 'a.txt': 'a', 'app/b.txt': 'b', '.gitignore': '*.log' });
  return { project, root, worktrees: new Worktrees(root, cleanEnvironment()), id: newId('ses') };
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
  const failure = await worktrees.open(temporaryFolder(), id).catch(failureText);
  expect(failure).toMatch(/not a git repository.*without worktree/s);
});

test.each([
  ['EROFS', /read-only \(EROFS\)\. Mount it writable/],
  ['ENOSPC', /the disk is full \(ENOSPC\)\. Free some space/],
])('%s in the home folder gives the cause and the repair', async (code, explanation) => {
  const { project, worktrees, id } = setUp();
  const mkdir = vi.spyOn(fs, 'mkdirSync').mockImplementation((folder) => {
    throw Object.assign(new Error(code), { code, path: folder, syscall: 'mkdir' });
  });
  onTestFinished(() => mkdir.mockRestore());
  expect(await worktrees.open(project, id).catch(failureText)).toMatch(explanation);
});

test('a checkout that git cannot write is not blamed on the repository', async () => {
  const { project, worktrees, root, id } = setUp();
  write(root, id);
  const failure = await worktrees.open(project, id).catch(failureText);
  expect(failure).toMatch(/already exists.*must be writable, with space/s);
});

test('the branch stays while the user has it checked out elsewhere', async () => {
  const { project, worktrees, id } = setUp();
  const record = await (await worktrees.open(project, id)).close(() => true);
  git(project, 'worktree', 'remove', record.path);
  git(project, 'checkout', record.branch);
  write(project, 'mine.txt');
  expect((await (await worktrees.open(project, id, record)).close(unused)).removed).toBe(true);
  expect([git(project, 'rev-parse', 'HEAD'), git(project, 'status', '-s')]).toEqual([
    record.base,
    '?? mine.txt',
  ]);
});

test('the branch stays when nothing else keeps its commit', async () => {
  const { project, worktrees, id } = setUp();
  const { close } = await worktrees.open(project, id);
  git(project, 'commit', '--amend', '-m', 'Reworded');
  const { branch, base, removed } = await close(unused);
  expect([removed, git(project, 'rev-parse', branch)]).toEqual([true, base]);
});

describe('a record that was stored with a secret masked in it', () => {
  /** A session with one new file. `second` is where an earlier version's resume would have checked it out again. */
  async function maskedSession() {
    const top = fs.realpathSync(temporaryFolder());
    const settings = settingsOf({ QUARTERDECK_HOME: path.join(top, 'quarterdeck') });
    const { project, worktrees, id } = setUp(path.join(settings.home, 'worktrees'));
    const opened = await worktrees.open(project, id);
    write(opened.cwd, 'quarterdeck.txt');
    const record = await opened.close(unused);
    const second = path.join(top, '[redacted]/worktrees', id);
    const stored = { ...record, path: second, branch: `[redacted]/${id}`, changed_files: ['[redacted].txt'] };
    const resume = async (earlier = stored, runner = worktrees) => {
      const { close, notice } = await runner.open(project, id, earlier);
      return { ...(await close(unused)), notice };
    };
    return { project, id, record, stored, second, settings, resume };
  }

  test('is shown with its true path, branch and files, and leads to its own worktree', async () => {
    const { id, record, stored, second, settings, resume } = await maskedSession();
    expect(await repairWorktreeRecord(stored, id, settings)).toEqual(record);
    expect(await resume()).toEqual(record);
    expect(fs.existsSync(second)).toBe(false);
  });

  test('gets back the branch that a resume deleted', async () => {
    const { project, id, record, stored, settings, resume } = await maskedSession();
    git(project, 'update-ref', '-d', `refs/heads/${record.branch}`);
    const afterResume = { ...stored, changed_files: [], removed: true };
    expect(await repairWorktreeRecord(afterResume, id, settings)).toEqual(record);
    expect(await resume(afterResume)).toEqual(record);
    expect(git(project, 'rev-parse', record.branch)).toBe(record.base);
  });

  test('keeps the work in a second checkout, and tells of it', async () => {
    const { project, record, second, resume } = await maskedSession();
    git(project, 'worktree', 'add', '--force', second, record.branch);
    write(second, 'later.txt');
    expect(await resume()).toEqual({ ...record, notice: expect.stringContaining(second) });

    fs.rmSync(path.join(record.path, 'quarterdeck.txt'));
    expect((await resume()).removed).toBe(true);
    expect(git(second, 'status', '-s')).toBe('?? later.txt');
    expect(await resume()).toMatchObject({ path: second, changed_files: ['later.txt'], removed: false });
  });

  test('is made again at its true path if it had been removed', async () => {
    const { project, id, record, stored, settings, resume } = await maskedSession();
    git(project, 'worktree', 'remove', '--force', record.path);
    const removed = { changed_files: [], removed: true };
    expect(await repairWorktreeRecord({ ...stored, ...removed }, id, settings)).toEqual({
      ...record,
      ...removed,
    });
    expect(await resume({ ...stored, ...removed })).toEqual({ ...record, ...removed });
  });

  test('is found by a runner with another home folder, where a reader invents no path', async () => {
    const { id, record, stored, resume } = await maskedSession();
    const other = settingsOf({ QUARTERDECK_HOME: folderWith({ 'worktrees/.keep': '' }) });
    expect(await repairWorktreeRecord(stored, id, other)).toEqual({ ...stored, branch: record.branch });
    expect(
      await resume(stored, new Worktrees(path.join(other.home, 'worktrees'), cleanEnvironment())),
    ).toEqual(record);
  });
});
