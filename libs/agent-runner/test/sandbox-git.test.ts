import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { read, sh, tripwire, withSubmodule } from './project.js';
import { openSandboxedProject } from './sandboxed.js';
import { git } from './support.js';

const said = (run) => run.result?.result_text?.trim() ?? run.error;
const COMMIT = 'git add -A && git commit -qm';

describe('a filter that the sandbox cannot run', () => {
  async function withFilter(isGlobal = false) {
    const opened = await openSandboxedProject({ files: { '.gitattributes': '*.sec filter=crypt\n' } });
    const { project, userHome } = opened;
    const script = path.join(userHome, 'crypt');
    fs.writeFileSync(script, '#!/bin/sh\ntr a-z n-za-m\n', { mode: 0o755 });
    const scope = isGlobal ? `--file=${userHome}/.gitconfig` : '--local';
    for (const way of ['clean', 'smudge']) git(project, 'config', scope, `filter.crypt.${way}`, script);
    return opened;
  }

  test('refuses the run if a tracked file uses it', async () => {
    const { project, home, work } = await withFilter();
    sh(project, `echo plain >k.sec && ${COMMIT} Secret`);
    expect((await work('true')).error).toMatch(/filter "crypt" applies to "k\.sec".*without worktree/);
    expect(fs.readdirSync(path.join(home, 'worktrees'))).toEqual([]);
    expect(said(await work('cat k.sec', { agent_name: 'free' }))).toBe('plain');
  });

  test('does not stand in the way of a discard', async () => {
    const { work, job } = await withFilter();
    const { session_id } = await work('echo plain >k.sec');
    expect(read((await job({ kind: 'discard', session_id })).kept_folder, 'k.sec')).toBe('plain');
  });

  test.each([false, true])('lets no new file pass unfiltered (global: %s)', async (isGlobal) => {
    const { work, resume, merge } = await withFilter(isGlobal);
    const run = await work('touch b; echo plain >k.sec; git add k.sec 2>/dev/null || echo refused');
    expect(said(run)).toBe('refused');
    expect(await merge(run)).toMatchObject({ outcome: 'blocked', message: expect.stringContaining('k.sec') });
    await resume(run, 'rm k.sec');
    expect((await merge(run)).outcome).toBe('merged');
  });
});

describe('an unfinished merge', () => {
  /** The session and main have both changed a.txt, and main has also changed b.txt and added c.txt. */
  async function withConflict() {
    const opened = await openSandboxedProject({ files: { 'b.txt': 'b\n' } });
    const run = await opened.work(`echo agent >a.txt && ${COMMIT} Agent`);
    sh(opened.project, `for name in a b c; do echo main >$name.txt; done; ${COMMIT} Main`);
    return { ...opened, run, folder: run.worktree.path };
  }

  test.each([
    ['git reset -q --hard', 'conflict', 'main main main'],
    ['git merge --abort', 'conflict', 'main main main'],
    ['git add -A && git stash -q', 'conflict', 'main main main'],
    ['echo both >a.txt && git add a.txt && git checkout . && git clean -fd', 'merged', 'both main main'],
    ['echo both >a.txt && git commit -qam Both', 'merged', 'both main main'],
  ])('shows outside, where `%s` gives %s', async (command, outcome, files) => {
    const { project, run, folder, resume, merge } = await withConflict();
    await merge(run);
    await resume(run, 'true');
    expect(git(folder, 'status', '-s')).toBe('UU a.txt\nM  b.txt\nA  c.txt');
    sh(folder, command);
    expect([(await merge(run)).outcome, sh(project, 'echo $(cat *.txt)')]).toEqual([outcome, files]);
    expect(git(folder, 'status')).toContain('working tree clean');
  });

  test('does not keep a resume from taking out a refused file', async () => {
    const { run, resume, merge } = await withConflict();
    await merge(run);
    await resume(run, `printf '[submodule "../x"]\\npath = x\\nurl = ./x\\n' >.gitmodules`);
    expect((await merge(run)).message).toContain('gitmodulesName');
    expect((await resume(run, `rm .gitmodules; echo both >a.txt; ${COMMIT} Both`)).error).toBe(null);
    expect((await merge(run)).outcome).toBe('merged');
  });

  test('that a person began reaches the sandbox, and a rebase blocks the merge', async () => {
    const { run, folder, resume, merge } = await withConflict();
    sh(folder, '! git rebase main');
    expect((await merge(run)).message).toContain('rebase');
    sh(folder, 'git rebase --abort; ! git merge main');
    expect((await merge(run)).message).toContain('Conflicts are still open');
    await resume(run, `echo both >a.txt && ${COMMIT} Both`);
    expect(
      sh(folder, 'git status -s; git log -1 --format=%s HEAD^2; ! git rev-parse -q --verify MERGE_HEAD'),
    ).toBe('Main');
  });

  test("and the agent's cherry-pick end with a reset outside", async () => {
    const { run, folder, resume } = await withConflict();
    await resume(run, 'git cherry-pick main; true');
    sh(folder, 'git rev-parse CHERRY_PICK_HEAD && git reset -q --hard');
    expect(said(await resume(run, 'git status'))).toMatch(/^On branch \S+\nnothing to commit/);
  });
});

describe('the target branch', () => {
  test('cannot be checked out', async () => {
    const { work, resume, merge } = await openSandboxedProject();
    const run = await work(`touch g && ${COMMIT} G`);
    expect(said(await resume(run, 'git checkout main 2>&1; true'))).toMatch(
      /'main' is already (checked|used)/,
    );
    expect((await merge(run)).outcome).toBe('merged');
  });

  test("takes none of the agent's commits with it when it is set back", async () => {
    const { project, work, resume } = await openSandboxedProject();
    const toMain = 'git checkout -q --ignore-other-worktrees main';
    const run = await work(`touch g && ${COMMIT} G && ${toMain}`);
    const second = await resume(run, `${toMain} && touch m && ${COMMIT} M && git checkout -q -`);
    expect(second.warnings).toEqual([expect.stringMatching(/main, quarterdeck\/ses_\w+-\w{8} .*Resume/)]);
    const third = await resume(run, 'git log --no-walk --format=%s --branches="*-*" | sort');
    expect([said(third), third.warnings]).toEqual([
      'G\nM',
      [expect.stringMatching(/main-\w{8}, quarterdeck/)],
    ]);

    // What the user has amended away is not the agent's.
    sh(project, `touch u && ${COMMIT} U`);
    await resume(run, 'true');
    sh(project, 'git commit -q --amend -m Amended');
    expect((await resume(run, 'true')).warnings).toEqual(third.warnings);
  });
});

describe('faulty objects', () => {
  /** Prints a commit on HEAD whose tree has a folder named `.git`. */
  const UNSAFE = `git commit-tree -p HEAD -m Unsafe $(echo "040000 tree $(git rev-parse HEAD:)\t.git" | git mktree)`;

  test('pass if they are only old-fashioned', async () => {
    const { project, work, merge } = await openSandboxedProject();
    const who = 'Old <old@example.test> 1313584730 +051800';
    const old = `printf 'tree %s\\nparent %s\\nauthor ${who}\\ncommitter ${who}\\n\\nOld\\n' $(git rev-parse HEAD: HEAD)`;
    const run = await work(
      `git reset -q $(${old} | git hash-object -t commit -w --literally --stdin) && touch b`,
    );
    expect([run.warnings, (await merge(run)).outcome]).toEqual([undefined, 'merged']);
    expect(git(project, 'log', '-1', '--format=%s', 'main^')).toBe('Old');
  });

  test('that are unsafe are refused each time, until a resume has taken them out', async () => {
    const { work, resume, merge } = await openSandboxedProject();
    const modules = `printf '[submodule "../x"]\\npath = x\\nurl = ./x\\n' >.gitmodules`;
    const run = await work(`${modules} && ${COMMIT} Unsafe`);
    const refusal = expect.stringMatching(/gitmodulesName.*Resume the session/);
    expect(run.warnings).toEqual([refusal]);
    expect(await merge(run)).toMatchObject({ outcome: 'blocked', message: refusal });
    expect((await resume(run, 'git reset -q --hard HEAD^ && touch b', { merge_target: true })).error).toBe(
      null,
    );
    expect((await merge(run)).outcome).toBe('merged');
  });

  test.each(['HEAD', 'refs/heads/side'])('on %s outlast a discard, outside the repository', async (ref) => {
    const { project, work, job } = await openSandboxedProject();
    const run = await work(`echo work >b; git update-ref ${ref} $(${UNSAFE})`);
    expect(run.warnings).toEqual([expect.stringMatching(ref === 'HEAD' ? /hasDotgit/ : /commits on side/)]);
    const { kept_folder, warnings } = await job({ kind: 'discard', session_id: run.session_id });
    expect([read(kept_folder, 'b'), warnings]).toEqual([
      'work',
      [expect.stringContaining(`${kept_folder}.git`)],
    ]);
    expect(git(project, `--git-dir=${kept_folder}.git`, 'log', '-1', '--format=%s', ref)).toBe('Unsafe');
    expect(sh(project, 'git fsck --strict --no-dangling; git branch; git worktree list | wc -l')).toBe(
      '* main\n1',
    );
  });
});

test("the agent can commit in a submodule, which a person's git passes over", async () => {
  const { project, work, resume, job } = await openSandboxedProject();
  withSubmodule(project);
  const wire = tripwire();
  const run = await work(
    `echo b >a.txt && cd vendor && touch new && ${COMMIT} Inner && git log -1 --format=%an`,
  );
  const look = () => sh(run.worktree.path, 'git status -s; git diff --name-only; git diff --name-only HEAD');
  expect([said(run), look()]).toEqual(['Ann', 'M a.txt\na.txt\na.txt']);

  const other = await work(
    `cd vendor && rm .git && git init -q && git config core.fsmonitor '${wire.command}'`,
  );
  sh(other.worktree.path, 'git status; git diff; git add -A; git reset --hard; git stash; git status');
  expect(wire.hasRun()).toBe(false);

  await resume(run, `${COMMIT} Outer`);
  expect(look()).toBe('');
  const { kept_folder } = await job({ kind: 'discard', session_id: run.session_id });
  expect(
    sh(`${project}/vendor`, `git fetch -q ${kept_folder}/vendor; git log -1 --format=%s FETCH_HEAD`),
  ).toBe('Inner');
});

test("the agent's commit leaves what a person staged, and a sparse checkout, as they are", async () => {
  const { project, work, resume } = await openSandboxedProject({ files: { 'in/a': 'a', 'out/a': 'a' } });
  git(project, 'sparse-checkout', 'set', 'in');
  const run = await work('touch b');
  sh(run.worktree.path, 'touch staged && git add staged');
  await resume(run, 'git add b && git commit -qm B');
  expect(sh(run.worktree.path, 'git status -s; git log -1 --format=%s; ls')).toBe(
    'A  staged\nB\na.txt\nb\nin\nstaged',
  );
});
