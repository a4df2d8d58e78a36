import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { repairWorktreeRecord } from '../src/index.js';
import { machineOf } from '../src/sandbox/machine.js';
import { openWorktree } from '../src/worktrees/open.js';
import { describeWorktree } from '../src/worktrees/own-changes.js';
import { Worktrees } from '../src/worktrees/worktrees.js';
import { openProject, read, sh, tripwire, withSubmodule } from './project.js';
import { git, settingsOf } from './support.js';

test('one without changes goes with its branch, and a resume gets it back in the same place', async () => {
  const { project, work, resume, changes, expectNothingLeft } = await openProject({ 'app/b.txt': 'b' });
  const first = await work('pwd; ls', { project_dir: path.join(project, 'app') });
  expect(first.result.result_text).toBe(`${first.worktree.path}/app\nb.txt`);
  expect(first.worktree).toMatchObject({
    branch: `quarterdeck/${first.session_id}`,
    target: 'main',
    removed: true,
  });
  expectNothingLeft();
  expect((await changes(first)).files).toEqual([]);
  expect((await resume(first, 'pwd; ls')).result).toEqual(first.result);
});

test('lists committed, edited and new files, and leaves the project alone', async () => {
  const { project, work } = await openProject({ 'app/b.txt': 'b' });
  const run = await work(
    `git mv a.txt moved.txt; git commit -m Move; echo >app/b.txt; touch 'ünï "code".txt'`,
  );
  const changed_files = ['a.txt', 'app/b.txt', 'moved.txt', 'ünï "code".txt'];
  expect(run.worktree).toMatchObject({ changed_files, removed: false });
  expect(git(project, 'status', '--porcelain')).toBe('');
});

test('whatever an agent leaves keeps its worktree', async () => {
  const { work } = await openProject();
  const commit = 'git commit --allow-empty -m Note';
  for (const script of [
    'touch findings.log',
    commit,
    `git checkout --detach; ${commit}`,
    `${commit}; git checkout HEAD~`,
    `${commit}; git reset --hard HEAD~`,
    'echo nonsense >.git',
    'git update-index --assume-unchanged a.txt; echo hidden >a.txt',
  ]) {
    const { worktree } = await work(script);
    expect([script, worktree.removed, fs.existsSync(worktree.path)]).toEqual([script, false, true]);
  }
});

test('commits are found again when the folder was deleted, the record lost and the project moved on', async () => {
  const { project, home, work, resume } = await openProject();
  const run = await work('echo b >a.txt; git commit -am Edit');
  for (const folder of [run.worktree.path, path.join(home, 'worktree-records')])
    fs.rmSync(folder, { recursive: true });
  sh(project, 'touch c.txt; git add .; git commit -m Later');
  expect((await resume(run, 'true')).worktree).toEqual(run.worktree);
});

test('sessions at once each get their own, whatever their ids', async () => {
  const { work } = await openProject();
  const ids = ['a.lock', 'b..c', 'HEAD'];
  const runs = await Promise.all(
    ids.map((session_id) => work('touch b', { type: 'start_session', session_id })),
  );
  expect(new Set(runs.map(({ worktree }) => worktree.path)).size).toBe(3);
});

test('base and branch choose where it starts, what it is called and where it goes', async () => {
  const { project, work } = await openProject();
  sh(
    project,
    'git tag v1; git branch release; echo b >a.txt; git commit -am Later; git update-ref refs/remotes/origin/release release',
  );
  const named = await work('cat a.txt; touch b', { base: 'release', branch: 'fix/login' });
  expect([named.result.result_text, named.worktree]).toMatchObject([
    'a',
    { branch: 'fix/login', target: 'release' },
  ]);
  expect((await work('true', { base: 'origin/release' })).worktree.target).toBe('release');
  expect((await work('true', { base: 'v1' })).worktree.target).toBe('main');
});

test('a start that fails says why and leaves nothing', async () => {
  const { project, work, turns, expectNothingLeft } = await openProject();
  git(project, 'branch', 'taken');
  const empty = temporaryFolder();
  git(empty, 'init');
  for (const [fields, cause] of [
    [{ base: 'nowhere' }, /"nowhere" is no branch, tag or commit.*origin\/nowhere/],
    [{ branch: 'taken' }, /exists already.*pass it as base/],
    [{ branch: 'two words' }, /cannot be the name of a branch/],
    [{ branch: 'taken/below' }, /refs\/heads\/taken/],
    [
      { setup: 'mkdir deps; touch made; echo "no registry"; exit 3' },
      /exit status 3.*never began.*no registry/,
    ],
    [
      { setup: 'touch g; git add g; git -c user.name=A -c user.email=a@example.com commit -m G; false' },
      /never began/,
    ],
    [{ setup: 'sleep 30', check_timeout_seconds: 0.1 }, /time limit/],
    [{ project_dir: temporaryFolder() }, /not a git repository.*without worktree/s],
    [{ project_dir: empty }, /no commit yet.*without worktree/],
  ]) {
    expect(await work('true', fields)).toMatchObject({
      status: 'failed',
      undelivered: true,
      error: expect.stringMatching(cause),
    });
    expectNothingLeft();
  }
  expect([turns, git(project, 'branch', '--list', 'taken')]).toEqual([[], 'taken']);
});

test.each([
  ['EROFS', /read-only \(EROFS\)\. Mount it writable/],
  ['ENOSPC', /the disk is full \(ENOSPC\)\. Free some space/],
])('%s gives the cause and the repair', async (code, explanation) => {
  const { work } = await openProject();
  const mkdir = vi.spyOn(fs, 'mkdirSync').mockImplementation((folder) => {
    throw Object.assign(new Error(code), { code, path: folder, syscall: 'mkdir' });
  });
  onTestFinished(() => mkdir.mockRestore());
  expect((await work('true')).error).toMatch(explanation);
});

test('a folder that is in the way is left alone, and not blamed on the repository', async () => {
  const { home, work } = await openProject();
  const session_id = 'ses_0123456789ab';
  sh(home, `mkdir -p worktrees/${session_id}; echo mine >worktrees/${session_id}/file`);
  const { error } = await work('true', { type: 'start_session', session_id });
  expect(error).toMatch(/already exists.*must be writable, with space/s);
  expect(read(home, 'worktrees', session_id, 'file')).toBe('mine');
});

test('the branch stays while the user has it checked out, or nothing else keeps its commit', async () => {
  const { project, work, resume } = await openProject();
  const run = await work('touch b.log');
  sh(
    project,
    `git worktree remove --force ${run.worktree.path}; git checkout ${run.worktree.branch}; touch mine.txt`,
  );
  expect((await resume(run, 'true')).worktree.removed).toBe(true);
  expect(sh(project, 'git rev-parse HEAD; git status -s')).toBe(`${run.worktree.base}\n?? mine.txt`);

  sh(project, `git checkout main; git branch -D ${run.worktree.branch}`);
  const { worktree } = await work(`git -C ${project} commit --amend -m Reworded`);
  expect([worktree.removed, git(project, 'rev-parse', worktree.branch)]).toEqual([true, worktree.base]);
});

test('the result names the branch that has the work', async () => {
  const { project, work } = await openProject();
  const commit = (name) => `touch ${name}; git add .; git commit -m ${name}`;
  const moved = await work(`git checkout -b fix/x; ${commit('b')}`);
  expect([moved.worktree.branch, moved.warnings]).toEqual(['fix/x', undefined]);
  const { worktree } = await work(`git checkout --detach; ${commit('c')}`);
  expect(git(project, 'log', '-1', '--format=%s', worktree.branch)).toBe('c');
  const back = await work(`git checkout -b aside; ${commit('d')}; git checkout -`);
  expect(back.warnings).toEqual([expect.stringContaining('also been on aside')]);
  expect((await work(`git checkout --detach; ${commit('e')}; git checkout -`)).warnings).toEqual([
    expect.stringMatching(/also been on \w{12},/),
  ]);
  expect((await work('echo b >a.txt; git stash')).warnings).toEqual([
    expect.stringContaining('git stash list'),
  ]);
  expect((await work(`${commit('f')}; git commit --amend -m F`)).warnings).toBeUndefined();
});

test('a failing post-checkout hook, an untracked project folder and a branch named quarterdeck', async () => {
  const { project, work } = await openProject();
  sh(
    project,
    `git branch quarterdeck; mkdir new; printf '#!/bin/sh\necho "needs node_modules" >&2; exit 1' >.git/hooks/post-checkout; chmod +x .git/hooks/*`,
  );
  const run = await work('touch b', { project_dir: path.join(project, 'new') });
  expect(run).toMatchObject({
    status: 'completed',
    worktree: { branch: `quarterdeck-${run.session_id}`, changed_files: ['new/b'] },
    warnings: [
      expect.stringMatching(/post-checkout.*needs node_modules/),
      expect.stringMatching(/new\/ has no file/),
    ],
  });
});

test('after a merge and a removal by hand, a resume starts at the tip of the target', async () => {
  const { project, work, resume } = await openProject();
  const run = await work('touch b; git add .; git commit -m B');
  const { branch, path: folder } = run.worktree;
  sh(
    project,
    `git merge ${branch}; git worktree remove ${folder}; git branch -d ${branch}; touch c; git add .; git commit -m C; git checkout -b other HEAD~2`,
  );
  const again = await resume(run, 'ls');
  expect([again.result.result_text, again.worktree.base]).toEqual([
    'a.txt\nb\nc',
    git(project, 'rev-parse', 'main'),
  ]);
});

describe('copy and setup', () => {
  test('make it ready once, and what they leave is no work', async () => {
    const { project, work, resume, changes } = await openProject({ 'lock.txt': 'old', 'app/b.txt': 'b' });
    sh(
      project,
      'echo KEY=1 >.env; echo KEY=2 >app/.env; mkdir -p deps/x; touch deps/x/y; ln -s x/y deps/bin; ln -s ../../outside deps/far',
    );
    const setup = 'cp .env seen.log; echo once >>count.log; echo new >lock.txt; touch generated.txt';
    const run = await work('cat seen.log app/.env; readlink deps/bin deps/far; touch b; rm .gitignore', {
      copy: ['**/.env', 'deps/', 'a.txt', 'missing'],
      setup,
    });
    expect(run.result.result_text).toBe(`KEY=1\nKEY=2\nx/y\n${path.resolve(project, '../outside')}`);
    expect(run.warnings).toEqual([expect.stringContaining('"missing"')]);
    const again = await resume(run, 'cat count.log; git checkout .gitignore');
    expect([again.result.result_text, again.worktree.changed_files]).toEqual(['once', ['b']]);
    expect((await changes(run)).left_out).toEqual(['lock.txt', 'generated.txt']);
    expect((await resume(run, 'echo mine >generated.txt')).worktree.changed_files).toEqual([
      'b',
      'generated.txt',
    ]);
  });

  test('a copied secret stays out of the work although it is no longer ignored', async () => {
    const { project, work, resume, mergeOne } = await openProject();
    sh(project, 'echo KEY=1 >.env');
    const run = await work('rm .gitignore; echo more >>.env; git add -A', { copy: ['.env'] });
    expect(run.worktree.changed_files).toEqual(['.gitignore']);
    await resume(run, 'git commit -m All; git rm .env; git commit -m Undo');
    expect(await mergeOne(run)).toMatchObject({
      outcome: 'blocked',
      message: expect.stringContaining('may hold secrets'),
    });
  });

  test('a resume can correct a set-up that failed', async () => {
    const { work, resume } = await openProject();
    const run = await work('true', { setup: 'echo broken; false' });
    expect(run.setup).toMatchObject({ passed: false, exit_status: 1, output: 'broken' });
    expect((await resume(run, 'cat ready.log', { setup: 'echo yes >ready.log' })).result.result_text).toBe(
      'yes',
    );
  });

  test('a set-up that the work itself breaks is left to the agent, and tried again', async () => {
    const { work, resume, turns } = await openProject();
    const run = await work('touch broken');
    const setup = 'test ! -e broken';
    expect(await resume(run, 'true', { setup })).toMatchObject({
      status: 'failed',
      setup: { passed: false },
    });
    expect(turns.at(-1).briefing).toContain(setup);
    expect((await resume(run, 'rm broken')).status).toBe('completed');
  });
});

describe('.quarterdeck.json', () => {
  test('runs nothing until the repository is trusted, and is read from the base commit', async () => {
    const wire = tripwire();
    const file = `\ufeff{\r\n  // For agents\r\n  "setup": "${wire.command}",\r\n  "check": "test -e a.txt",\r\n}`;
    const { project, work, trust } = await openProject({ '.quarterdeck.json': file, 'app/b.txt': 'b' });
    const before = await work('touch b');
    expect([before.check, wire.hasRun()]).toEqual([undefined, false]);
    expect(before.warnings).toEqual([expect.stringContaining(`\`orchestrator-mcp trust ${project}\``)]);

    await trust();
    sh(project, `echo '{"check": "false"}' >.quarterdeck.json`);
    const after = await work(`echo '{"check": "exit 7"}' >../.quarterdeck.json`, {
      project_dir: path.join(project, 'app'),
    });
    expect([after.check, after.warnings, wire.hasRun()]).toMatchObject([
      { command: 'test -e a.txt', passed: true },
      undefined,
      true,
    ]);
    expect((await work('true', { check: '' })).check).toBeUndefined();
  });

  test.each([
    ['{"chek": "true"}', /chek/],
    ['{"copy": ["../x"]}', /copy\.0: .*inside the project/],
    ['{\n"check": }', /line 2/],
    [`{"check": "${'x'.repeat(70_000)}"}`, /64 KB/],
  ])('a faulty one is refused with its fault (%#)', async (file, fault) => {
    const { work, trust, expectNothingLeft } = await openProject({ '.quarterdeck.json': file });
    await trust();
    expect((await work('true')).error).toMatch(fault);
    expectNothingLeft();
  });

  test('one that is not committed is pointed out', async () => {
    const { project, work } = await openProject();
    sh(project, 'echo {} >.quarterdeck.json');
    expect((await work('true')).warnings).toEqual([expect.stringContaining('Commit it')]);
  });
});

describe('submodules', () => {
  test("are filled from the user's copy, and work in them is kept", async () => {
    const { project, work, changes, mergeOne, discard, expectNothingLeft } = await openProject();
    const origin = withSubmodule(project);
    const settings = read(project, '.git/config');
    const looked = await work('cat vendor/lib.txt; git -C vendor remote get-url origin');
    expect([looked.result.result_text, looked.warnings]).toEqual([`lib\n${origin}`, undefined]);
    expectNothingLeft();

    const run = await work('echo new >vendor/new.txt');
    expect(run).toMatchObject({
      worktree: { changed_files: ['vendor/new.txt'] },
      warnings: [expect.stringContaining('submodule')],
    });
    expect((await changes(run)).diff).toContain('+++ b/vendor/new.txt');
    expect((await mergeOne(run)).outcome).toBe('blocked');
    expect(git(project, 'show', `${(await discard(run)).extras_ref}:vendor/new.txt`)).toBe('new');
    expect(read(project, '.git/config')).toBe(settings);
  });

  test('a commit in one is merged once it is pushed, and otherwise outlives a discard', async () => {
    const { project, work, resume, mergeOne, discard } = await openProject();
    withSubmodule(project);
    const commit = 'cd vendor; touch x; git add x; git commit -m Inner';
    const { kept_folder } = await discard(await work(commit));
    expect(git(path.join(kept_folder, 'vendor'), 'log', '-1', '--format=%s')).toBe('Inner');

    const run = await work(commit, { check: 'test -e vendor/lib.txt' });
    expect((await mergeOne(run)).outcome).toBe('blocked');
    await resume(run, 'git -C vendor push origin HEAD:refs/heads/inner', { check: '' });
    expect((await mergeOne(run)).outcome).toBe('merged');
  });

  test('a commit that only a tag keeps is work', async () => {
    const { project, work } = await openProject();
    withSubmodule(project);
    const run = await work('cd vendor; git commit --allow-empty -m Inner; git tag v2; git checkout HEAD~');
    expect(run.worktree.removed).toBe(false);
  });

  test("the target's newer commit of one stays, and its settings run nothing", async () => {
    const { project, work, resume, mergeOne } = await openProject();
    const [origin, wire] = [withSubmodule(project), tripwire()];
    const bump = (text) =>
      sh(
        project,
        `cd ${origin}; echo ${text} >lib.txt; git commit -am ${text}; cd ${project}/vendor; git pull; cd ..; git commit -am ${text}`,
      );
    const run = await work('touch b');
    const planted = await work(
      `touch c; cd vendor; git config filter.x.smudge '${wire.command}; cat'; echo '* filter=x' >"$(git rev-parse --git-dir)/info/attributes"`,
    );
    bump('v2');
    expect((await resume(run, 'cat vendor/lib.txt', { merge_target: true })).result.result_text).toBe('v2');
    expect((await resume(planted, 'true', { merge_target: true })).warnings).toEqual([
      expect.stringContaining('filter.x.smudge'),
    ]);
    bump('v3');
    await resume(run, 'git merge main');
    expect([(await mergeOne(run)).outcome, wire.hasRun()]).toEqual(['merged', false]);
    expect(git(project, 'rev-parse', 'main:vendor')).toBe(git(origin, 'rev-parse', 'HEAD'));
  });

  test("the user's work in one is not deleted with it", async () => {
    const { project, work, mergeOne } = await openProject();
    withSubmodule(project);
    sh(project, 'echo mine >vendor/mine.txt');
    expect(await mergeOne(await work('git rm vendor; ln -s a.txt vendor'))).toMatchObject({
      outcome: 'blocked',
      blocking_files: ['vendor'],
    });
  });

  test('one that cannot be filled is announced, and files written there are kept', async () => {
    const { project, work, discard } = await openProject();
    fs.rmSync(withSubmodule(project), { recursive: true });
    sh(project, 'git submodule deinit vendor');
    const run = await work('echo new >vendor/new.txt');
    expect(run.warnings[0]).toContain('could not be filled');
    expect(run.worktree).toMatchObject({ changed_files: ['vendor/new.txt'], removed: false });
    expect(git(project, 'show', `${(await discard(run)).extras_ref}:vendor/new.txt`)).toBe('new');
  });
});

describe('our git calls run nothing that an agent wrote', () => {
  const script = (file, { command }) => `printf '#!/bin/sh\\n${command}\\ncat\\n' >${file}; chmod +x ${file}`;
  const hooks = (folder, wire) =>
    `mkdir -p ${folder}; for h in post-checkout post-merge pre-commit pre-push reference-transaction post-index-change; do ${script(`${folder}/$h`, wire)}; done`;
  const hostile = (wire) =>
    `git config core.fsmonitor '${wire.command}'; git config filter.a=b.clean '${wire.command}; cat'; git config diff.x.textconv '${wire.command}; cat'; git config diff.external '${wire.command}'; git config merge.x.driver '${wire.command}'; echo '* filter=a=b diff=x merge=x' >.gitattributes`;

  test.each([
    [
      'the settings of a nested repository',
      (wire) =>
        `git init n; cd n; touch f; git add f; git commit -m N; cd ..; git add n; git commit -m Link; cd n; ${hostile(wire)}; echo x >f`,
    ],
    ["the repository's settings", hostile],
    ['hooks', (wire) => hooks('"$(git rev-parse --git-common-dir)/hooks"', wire)],
    ['hooks among the files', (wire) => hooks('.husky', wire)],
    ["a script of the user's own filter", (wire) => script('tools/clean.sh', wire)],
    [
      'another repository behind .git',
      (wire) => `git init -q deps; (cd deps; ${hostile(wire)}); echo "gitdir: $PWD/deps/.git" >.git`,
    ],
  ])('%s', async (name, plant) => {
    const wire = tripwire();
    const { project, work, resume, changes, mergeOne, publish, discard } = await openProject();
    const remote = temporaryFolder();
    sh(
      project,
      `git init --bare ${remote}; git remote add origin ${remote}; mkdir tools; ${script('tools/clean.sh', { command: 'true' })}; echo '*.txt filter=mine' >.gitattributes; git add .; git commit -m Filter; git config filter.mine.clean 'tools/clean.sh'`,
    );
    if (name === 'hooks among the files') git(project, 'config', 'core.hooksPath', '.husky');
    const run = await work(`echo b >a.txt; git -C ${project} commit --allow-empty -m Later; ${plant(wire)}`, {
      check: 'true',
    });
    expect(run.status).toBe('completed');
    await resume(run, 'true', { merge_target: true });
    expect((await changes(run)).diff).toContain('+b');
    await publish(run);
    // Once it is merged the script is the user's, and git runs it on any file whose time leaves a doubt.
    const dry_run = name === "a script of the user's own filter";
    expect((await mergeOne(run, { dry_run })).outcome).toBe('merged');
    expect([(await discard(run)).removed, wire.hasRun()]).toEqual([true, false]);
  });

  test("the user's own filter still runs", async () => {
    const { project, work, mergeOne } = await openProject({ '.gitattributes': '*.up filter=upper\n' });
    git(project, 'config', 'filter.upper.clean', 'tr a-z A-Z');
    await mergeOne(await work('echo text >b.up'));
    expect(git(project, 'show', 'main:b.up')).toBe('TEXT');
  });
});

describe('a record that an earlier version stored with a secret masked in it', () => {
  /** A session with one new file. `second` is where that version's resume would have checked it out again. */
  async function maskedSession() {
    const { project, home, work } = await openProject();
    const { session_id: id, worktree } = await work('touch quarterdeck.txt');
    fs.rmSync(path.join(home, 'worktree-records'), { recursive: true });
    const second = path.join(path.dirname(home), `[redacted]${path.basename(home).slice(3)}/worktrees`, id);
    onTestFinished(() => fs.rmSync(path.join(second, '../..'), { recursive: true, force: true }));
    const stored = {
      ...worktree,
      path: path.join('/[redacted]/worktrees', id),
      branch: `[redacted]/${id}`,
      changed_files: ['[redacted].txt'],
    };
    const open = async (earlier = stored, folder = home) => {
      const context = {
        home: folder,
        hostname: 'host',
        redactor: { mask: (text) => text },
        signal: new AbortController().signal,
      };
      const session = { session_id: id, project_dir: project, worktree: earlier };
      const opened = await openWorktree(
        new Worktrees(machineOf(settingsOf({ QUARTERDECK_HOME: folder }), { PATH: process.env.PATH })),
        session,
        context,
      );
      opened.lock.release();
      return {
        ...(await describeWorktree(opened.worktree, await opened.worktree.read())),
        notices: opened.notices,
      };
    };
    return { project, id, worktree, stored, second, open, settings: settingsOf({ QUARTERDECK_HOME: home }) };
  }

  test('is shown with its true path, branch and files, and gets back a branch that a resume deleted', async () => {
    const { project, id, worktree, stored, settings, open } = await maskedSession();
    expect(await repairWorktreeRecord(stored, id, settings)).toEqual(worktree);
    git(project, 'update-ref', '-d', `refs/heads/${worktree.branch}`);
    const afterResume = { ...stored, changed_files: [], removed: true };
    expect(await repairWorktreeRecord(afterResume, id, settings)).toEqual(worktree);
    expect(await open(afterResume)).toEqual({ ...worktree, notices: [] });
  });

  test('keeps the work in a second checkout, and tells of it', async () => {
    const { project, worktree, stored, second, open } = await maskedSession();
    sh(project, `git worktree add --force '${second}' ${worktree.branch}; touch '${second}/later.txt'`);
    expect(await open({ ...stored, path: second })).toEqual({
      ...worktree,
      notices: [expect.stringContaining(second)],
    });
    git(project, 'worktree', 'remove', '--force', worktree.path);
    expect(await open({ ...stored, path: second })).toMatchObject({
      path: second,
      changed_files: ['later.txt'],
    });
  });

  test('is found by a runner with another home folder, and made again at its true path', async () => {
    const { project, id, worktree, stored, settings, open } = await maskedSession();
    const other = temporaryFolder();
    expect(await repairWorktreeRecord(stored, id, settingsOf({ QUARTERDECK_HOME: other }))).toEqual({
      ...stored,
      branch: worktree.branch,
    });
    expect(await open(stored, other)).toMatchObject(worktree);
    git(project, 'worktree', 'remove', '--force', worktree.path);
    expect((await repairWorktreeRecord({ ...stored, removed: true }, id, settings)).path).toBe(worktree.path);
    expect((await open({ ...stored, removed: true })).path).toBe(worktree.path);
  });
});
