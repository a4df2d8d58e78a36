import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { openProject, read, sh, withSubmodule } from './project.js';
import { ask } from './real-coordinator.js';
import { git } from './support.js';

const outcomes = (rows) => rows.map(({ outcome }) => outcome);
const stateOf = (folder) =>
  sh(
    folder,
    'git for-each-ref; git status -s --ignored; git diff; git diff --cached; find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 cksum',
  );

/** A command that waits until `open` is called. */
function gate() {
  const file = path.join(temporaryFolder(), 'gate');
  return {
    command: `touch ${file}.reached; until [ -e ${file} ]; do sleep 0.02; done`,
    reached: () => expect.poll(() => fs.existsSync(`${file}.reached`)).toBe(true),
    open: () => fs.writeFileSync(file, ''),
  };
}
/** Applies a command only to the check of a merge, whose HEAD is detached. */
const inMerge = (command) => `git symbolic-ref -q HEAD || { ${command}; }`;

test('uncommitted work is committed and merged, once', async () => {
  const { project, coordinator, work, merge, mergeOne } = await openProject();
  const [first, second, idle] = [
    await work('touch b', { title: 'Add b', reference: 'todo:5' }),
    await work('touch c', { check: 'test -e c' }),
    await work('true'),
  ];
  const rows = await merge([first, second, idle]);
  expect(rows).toMatchObject([
    { outcome: 'merged', into: 'main', check: null, message: expect.stringContaining('unchecked') },
    { outcome: 'merged', commit: git(project, 'rev-parse', 'main'), check: { passed: true } },
    { outcome: 'nothing_to_merge', commit: null },
  ]);
  expect(git(project, 'log', '-1', '--format=%B', rows[0].commit)).toBe(
    `Add b\n\nQuarterdeck-Session: ${first.session_id}\nRefs: todo:5`,
  );
  expect([sh(project, 'ls; git status -s'), git(first.worktree.path, 'status', '-s')]).toEqual([
    'a.txt\nb\nc',
    '',
  ]);
  expect((await ask(coordinator, `/sessions/${first.session_id}`)).session.worktree.merged_commit).toBe(
    rows[0].commit,
  );

  git(project, 'revert', '--no-edit', rows[0].commit);
  expect((await mergeOne(first)).outcome).toBe('nothing_to_merge');
  expect(git(project, 'worktree', 'list').split('\n')).toHaveLength(3);
});

test('two that pass apart and fail together; a dry run tells it, and a resume mends it', async () => {
  const { project, work, merge, resume, mergeOne, changes } = await openProject();
  sh(project, 'echo KEY=1 >.env');
  const fields = { copy: ['.env'], setup: 'cp .env ready.log', check: 'test -e ready.log && ! ls b c' };
  const runs = [await work('touch b', fields), await work('touch c', fields)];
  const before = [project, runs[0].worktree.path].map(stateOf);
  expect(await merge(runs, { dry_run: true })).toMatchObject([
    { outcome: 'merged', commit: null },
    { outcome: 'check_failed' },
  ]);
  expect([project, runs[0].worktree.path].map(stateOf)).toEqual(before);

  const rows = await merge(runs);
  expect(rows).toMatchObject([
    { outcome: 'merged' },
    { outcome: 'check_failed', commit: null, check: { output: 'b\nc' } },
  ]);
  expect(git(project, 'rev-parse', 'main')).toBe(rows[0].commit);
  expect((await resume(runs[1], 'test -e b; mv c d')).worktree.changed_files).toEqual(['d']);
  expect((await changes(runs[1])).files).toMatchObject([{ path: 'd' }]);
  expect((await mergeOne(runs[1])).outcome).toBe('merged');
});

test('the check sees only what is merged, and a set-up that fails there stops the merge', async () => {
  const { work, merge } = await openProject();
  const leansOnIgnored = await work('touch b helper.log', { check: 'test -e helper.log' });
  const breaksSetup = await work('touch c', { setup: 'test ! -e c', check: 'true' });
  expect(await merge([leansOnIgnored, breaksSetup])).toMatchObject([
    { outcome: 'check_failed', check: { passed: false } },
    { outcome: 'check_failed', check: null, setup: { passed: false } },
  ]);
});

test('a set-up cannot mend the merge for the check, and a check that edits it vouches for nothing', async () => {
  const { work, resume, mergeOne } = await openProject({ lock: 'a\n' });
  const stale = await work('echo b >a.txt', {
    setup: 'cp a.txt lock',
    check: 'cmp a.txt lock',
    max_fix_attempts: 0,
  });
  await mergeOne(await work('touch other'));
  expect(await mergeOne(stale)).toMatchObject({
    outcome: 'check_failed',
    warnings: [expect.stringContaining('"lock"')],
  });
  expect((await resume(stale, 'true')).worktree.changed_files).toEqual(['a.txt', 'lock']);
  expect(await mergeOne(stale)).toMatchObject({ outcome: 'merged', check: { passed: true } });

  const row = await mergeOne(await work('touch c', { check: inMerge('echo generated >lock') }));
  expect(row).toMatchObject({
    outcome: 'merged',
    check: { stale: true },
    warnings: [expect.stringContaining('"lock"')],
  });
});

test("a set-up's edit stays out of the work when the target is brought in, until the agent stages it", async () => {
  const { project, work, resume } = await openProject({ lock: 'a\n' });
  const run = await work('touch b', { setup: 'echo noise >>lock' });
  sh(project, 'git commit --allow-empty -m User');
  expect((await resume(run, 'grep noise lock', { merge_target: true })).worktree.changed_files).toEqual([
    'b',
  ]);
  expect((await resume(run, 'git add lock')).worktree.changed_files).toEqual(['b', 'lock']);
});

test('a conflict changes nothing, and the agent resolves it by editing alone', async () => {
  const { project, work, resume, changes, mergeOne, publish, turns } = await openProject({
    'gone.txt': 'x\n',
  });
  const run = await work('echo agent | tee a.txt >gone.txt', { setup: '! grep "<<<" a.txt' });
  sh(project, 'echo user >a.txt; touch other; git rm gone.txt; git add .; git commit -m User');
  const conflicts = ['a.txt', 'gone.txt'];
  expect((await changes(run)).conflicts).toEqual(conflicts);
  const before = [project, run.worktree.path].map(stateOf);
  expect(await mergeOne(run)).toMatchObject({ outcome: 'conflict', conflicts, commit: null });
  expect([project, run.worktree.path].map(stateOf)).toEqual(before);

  const lazy = await resume(run, 'cat a.txt; git add a.txt');
  expect(lazy.result.result_text).toMatch(/^<{7} .*\nagent\n={7}\nuser\n>{7}/);
  expect(turns.at(-1).briefing).toContain('"a.txt", "gone.txt"');
  expect(turns.at(-1).notices).toContain('"a.txt", "gone.txt"');
  expect(await mergeOne(run)).toMatchObject({
    outcome: 'conflict',
    conflicts: expect.arrayContaining(conflicts),
  });
  await expect(publish(run)).rejects.toThrow('Conflicts are still open');

  const resolved = await resume(run, 'echo both >a.txt; rm gone.txt');
  expect([resolved.status, resolved.warnings, resolved.worktree.changed_files]).toEqual([
    'completed',
    undefined,
    ['a.txt'],
  ]);
  expect((await mergeOne(run)).outcome).toBe('merged');
  expect(sh(project, 'ls; cat a.txt; git status -s')).toBe('a.txt\nother\nboth');
  expect(git(project, 'log', '--first-parent', '--format=%s')).toMatch(
    /^Merge .*: echo agent.*\nUser\nFirst commit$/,
  );
  expect(git(run.worktree.path, 'status', '-s')).toBe('');
});

test('after its merge a session goes on from the tip, and only the new work is reviewed', async () => {
  const { work, merge, resume, changes, mergeOne } = await openProject();
  const [first, second] = [await work('touch b'), await work('touch c')];
  await merge([first, second]);
  expect((await changes(first)).files).toMatchObject([{ path: 'b' }]);
  const again = await resume(first, 'test -e c; touch d');
  expect([again.worktree.changed_files, again.worktree.merged_commit]).toEqual([['d'], undefined]);
  expect((await mergeOne(first)).outcome).toBe('merged');
});

test("what is merged is what the agent's files hold", async () => {
  const { project, work, resume, mergeOne } = await openProject({
    file: 'f\n',
    'dir/in': 'in\n',
    cfg: 'c\n',
  });
  sh(
    project,
    'git config core.autocrlf true; git config core.safecrlf true; git config merge.verifySignatures true',
  );
  const run = await work(
    `git config core.safecrlf false; git mv file tmp; mkdir file; git mv tmp file/main; git rm --cached cfg; echo cfg >>.gitignore
    git clone -q . lib; git add lib 2>&1; git config core.safecrlf true; mv dir moved; ln -s moved dir`,
    { check: 'touch made unwanted' },
  );
  await resume(run, 'git add made');
  expect((await mergeOne(run)).outcome).toBe('merged');
  expect(git(project, 'ls-files', ':!lib/[.cdf]*').split('\n')).toEqual([
    '.gitignore',
    'a.txt',
    'dir',
    'file/main',
    'lib/a.txt',
    'made',
    'moved/in',
  ]);
});

test("a project that is a bare repository's worktree keeps its attributes and submodules", async () => {
  const { project, work, mergeOne } = await openProject({ '.gitattributes': 'a.txt merge=union\n' });
  const origin = withSubmodule(project);
  const top = temporaryFolder();
  sh(
    top,
    `git clone --bare ${project} bare; git -C bare worktree add ../main main; git -C main -c protocol.file.allow=always submodule update --init; rm -rf ${origin}`,
  );
  const run = await work('echo agent >>a.txt', {
    project_dir: `${top}/main`,
    check: 'test -e vendor/lib.txt',
  });
  sh(top, 'cd main; echo user >>a.txt; git commit -am User');
  expect([(await mergeOne(run)).outcome, read(top, 'main/a.txt')]).toEqual(['merged', 'a\nuser\nagent']);
});

describe("the user's files", () => {
  const FILES = { 'one.txt': '1\n', 'two.txt': '2\n', 'dir/in.txt': 'in\n' };

  test('that stand in the way block the merge, also in a dry run', async () => {
    const { project, work, mergeOne } = await openProject(FILES);
    git(project, 'config', 'merge.autoStash', 'true');
    for (const [agent, user, file] of [
      ['echo x >one.txt', 'echo mine >one.txt', 'one.txt'],
      ['echo x >one.txt', 'echo mine >one.txt; git add one.txt', 'one.txt'],
      ['echo x >one.txt', 'rm one.txt', 'one.txt'],
      ['echo x >new.txt', 'echo mine >new.txt', 'new.txt'],
      ['echo x >.env; git add -f .env', 'echo mine >.env', '.env'],
      ['mkdir a.log; touch a.log/x; git add -f a.log', 'echo mine >a.log', 'a.log'],
      ['rm -r dir; echo x >dir', 'echo mine >dir/my.log', 'dir/my.log'],
      ['rm -r dir; echo x >dir', 'echo mine >dir/new; git add dir/new', 'dir/new'],
    ]) {
      const run = await work(agent);
      sh(project, user);
      const before = stateOf(project);
      for (const dry_run of [true, false])
        expect(await mergeOne(run, { dry_run }), user).toMatchObject({
          outcome: 'blocked',
          blocking_files: [file],
        });
      expect(stateOf(project)).toBe(before);
      sh(project, 'git reset --hard; git clean -fdx');
    }
  });

  test('are never harmed, whatever either side has done', async () => {
    const { project, work, mergeOne } = await openProject(FILES);
    const first = git(project, 'rev-parse', 'HEAD');
    const name = fc.constantFrom('one.txt', 'two.txt', 'dir/in.txt', 'new.txt', 'x.log');
    const edits = (verbs) =>
      fc.uniqueArray(fc.tuple(name, fc.constantFrom(...verbs)), {
        minLength: 1,
        maxLength: 2,
        selector: ([file]) => file,
      });
    const script = (who, steps) =>
      steps
        .map(([file, verb]) =>
          verb === 'remove'
            ? `rm -f ${file}`
            : `echo ${who} >${file}; ${verb === 'stage' ? `git add -f ${file}` : 'true'}`,
        )
        .join('; ');
    const property = fc.asyncProperty(
      edits(['stage', 'remove']),
      edits(['write', 'stage', 'remove']),
      async (agent, user) => {
        sh(project, `git reset --hard ${first}; git clean -fdx`);
        const run = await work(`touch always; ${script('agent', agent)}`);
        sh(project, `${script('user', user)}; true`);
        const touched = sh(project, 'git status -s --ignored | cut -c4-').split('\n').filter(Boolean);
        const mine = () =>
          sh(
            project,
            `git status -s --ignored; git diff; git diff --cached; cat ${touched.join(' ')} /dev/null 2>&1 || true`,
          );
        const before = mine();
        const overlaps = run.worktree.changed_files.some((file) => touched.includes(file));
        expect([(await mergeOne(run)).outcome, mine()]).toEqual([overlaps ? 'blocked' : 'merged', before]);
      },
    );
    await fc.assert(property, { seed: 13, numRuns: 5 });
  });

  test('an unfinished merge or rebase, or an edit that git is told to overlook, blocks it too', async () => {
    const { project, work, mergeOne } = await openProject(FILES);
    const run = await work('echo x >two.txt');
    sh(
      project,
      'git checkout -b side; echo side >one.txt; git commit -am Side; git checkout main; echo main >one.txt; git commit -am Main',
    );
    for (const verb of ['merge', 'rebase']) {
      sh(project, `git ${verb} side || true`);
      expect((await mergeOne(run)).message).toContain(`A ${verb} of main is unfinished`);
      git(project, verb, '--abort');
    }
    sh(project, 'git update-index --assume-unchanged two.txt; echo mine too >two.txt');
    expect([(await mergeOne(run)).outcome, read(project, 'two.txt')]).toEqual(['blocked', 'mine too']);
  });
});

test('into names another branch, which need not be checked out', async () => {
  const { project, work, mergeOne, discard } = await openProject();
  sh(project, 'git branch release; git checkout --detach');
  const run = await work('touch b');
  expect((await mergeOne(run)).message).toContain('Pass the branch');
  for (const into of ['nowhere', 'main~0', run.worktree.branch])
    expect((await mergeOne(run, { into })).outcome).toBe('blocked');
  expect((await mergeOne(run, { into: 'release' })).commit).toBe(git(project, 'rev-parse', 'release'));
  expect(sh(project, 'ls; git status -s')).toBe('a.txt');
  await discard(run);
  expect(outcomes([await mergeOne(run, { into: 'release' }), await mergeOne(run, { into: 'main' })])).toEqual(
    ['nothing_to_merge', 'blocked'],
  );
});

test('a target that moves during the check is merged and checked anew', async () => {
  const { project, work, mergeOne } = await openProject();
  const held = gate();
  const run = await work('touch b', { check: inMerge(`test ! -e c || exit 1; ${held.command}`) });
  const merging = mergeOne(run);
  await held.reached();
  sh(project, 'touch c; git add c; git commit -m C');
  held.open();
  expect([(await merging).outcome, git(project, 'log', '-1', '--format=%s')]).toEqual(['check_failed', 'C']);
});

test('a user who switches branches during the check keeps that branch as it is', async () => {
  const { project, work, mergeOne } = await openProject();
  const held = gate();
  const merging = mergeOne(await work('touch b', { check: inMerge(held.command) }));
  await held.reached();
  git(project, 'checkout', '-b', 'mine');
  held.open();
  expect((await merging).commit).toBe(git(project, 'rev-parse', 'main'));
  expect(sh(project, 'ls; git status -s')).toBe('a.txt');
});

test('merges into one branch take turns, and a session at work is not merged', async () => {
  const { work, begin, agent, mergeOne, discard } = await openProject();
  const busy = path.join(temporaryFolder(), 'busy');
  const check = inMerge(`mkdir ${busy} && sleep 0.1 && rmdir ${busy}`);
  const runs = [
    await work('touch b', { check }),
    await work('touch c', { check }),
    await work('touch d', { check }),
  ];
  expect(outcomes(await Promise.all(runs.map((run) => mergeOne(run))))).toEqual([
    'merged',
    'merged',
    'merged',
  ]);

  agent.act = ({ signal }) => new Promise((resolve) => signal.addEventListener('abort', resolve));
  const working = await begin('touch e');
  expect(await mergeOne(working)).toMatchObject({
    outcome: 'blocked',
    message: expect.stringContaining('still at work'),
  });
  await expect(discard(working)).rejects.toThrow('still at work');
});

test('a shutdown ends a merge with the rows so far, and leaves no checkout', async () => {
  const { project, coordinator, runner, work, sendJob } = await openProject();
  const held = gate();
  const runs = [await work('touch b'), await work('touch c', { check: inMerge(held.command) })];
  const { job_id } = await sendJob({ kind: 'merge', session_ids: runs.map((run) => run.session_id) }, 0);
  await held.reached();
  await runner.close();
  expect((await ask(coordinator, `/jobs/${job_id}`)).job).toMatchObject({
    status: 'failed',
    result: { results: [{ outcome: 'merged' }] },
  });
  expect([sh(project, 'ls'), git(project, 'worktree', 'list').split('\n').length]).toEqual(['a.txt\nb', 3]);
});

test('a starting runner removes the checkout that a killed merge left', async () => {
  const { project, home, runner, newRunner, expectNothingLeft } = await openProject();
  await runner.close();
  const left = path.join(home, 'runners/1/merges/merge-0');
  sh(project, `git worktree add --detach ${left}; printf ${project}/.git >${left}.repository`);
  await newRunner();
  expectNothingLeft();
  expect(fs.readdirSync(path.dirname(left))).toEqual([]);
});
