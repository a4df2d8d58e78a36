import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import { describe, expect, test } from 'vitest';
import { openProject, read, sh, tripwire } from './project.js';
import { ask } from './real-coordinator.js';
import { git } from './support.js';

const LONG = Array.from({ length: 30 }, (_, line) => `line ${line}\n`).join('');

describe('changes', () => {
  test('has renames, binaries and any file name, committed or not, and changes nothing', async () => {
    const { project, work, changes, mergeOne } = await openProject({ 'old.txt': LONG, 'gone.txt': 'gone\n' });
    const run = await work(
      `mkdir src; git mv old.txt src/new.txt; git commit -m Move; echo more >>src/new.txt; rm gone.txt; printf '\\0\\1' >logo.png
      for name in $'new\\nline' -rf ':(glob)*' 'tab\tü' $'latin\\xe9'; do echo x >"./$name"; done; git init -q made; echo y >made/y; touch made/z.log`,
    );
    const status = git(run.worktree.path, 'status', '-s');
    const { files, diff, conflicts } = await changes(run);
    const added = (name) => ({ path: name, status: 'added', added: 1, removed: 0 });
    expect(files).toEqual([
      added('-rf'),
      added(':(glob)*'),
      { path: 'gone.txt', status: 'deleted', added: 0, removed: 1 },
      added('latin\ufffd'),
      { path: 'logo.png', status: 'added', added: null, removed: null },
      added('made/y'),
      added('new\nline'),
      { path: 'src/new.txt', old_path: 'old.txt', status: 'renamed', added: 1, removed: 0 },
      added('tab\tü'),
    ]);
    expect([diff, conflicts, git(run.worktree.path, 'status', '-s')]).toEqual([
      expect.stringContaining('rename from old.txt'),
      [],
      status,
    ]);

    for (const [only, found] of [
      ['src/', 'src/new.txt'],
      ['old.txt', 'src/new.txt'],
      [':(glob)*', ':(glob)*'],
      [`${run.worktree.path}/made`, 'made/y'],
    ]) {
      const part = await changes(run, { path: only });
      expect([part.files.map((file) => file.path), part.diff.match(/^diff --git/gm).length]).toEqual([
        [found],
        1,
      ]);
    }
    expect((await changes(run, { path: 'nothing' })).warnings).toEqual([
      expect.stringContaining('No changed file'),
    ]);
    await expect(changes(run, { path: '../x' })).rejects.toThrow('outside');
    expect((await mergeOne(run)).outcome).toBe('merged');
    expect(sh(project, "cat $'latin\\xe9' made/y")).toBe('x\ny');
  });

  test("comes in pages that join to git's own diff, whatever the agent's attributes say", async () => {
    const { work, changes } = await openProject();
    const run = await work(
      `echo '* -diff' >.gitattributes; for i in $(seq 9000); do echo "😀 password=hunter$i"; done >big.txt`,
    );
    let [text, pages] = ['', 0];
    for (let length = 1; text.length < length; pages++) {
      const page = await changes(run, { offset: text.length });
      [text, length] = [text + page.diff, page.diff_length];
    }
    expect([text.trim(), pages > 2]).toEqual([
      sh(run.worktree.path, 'git add -A; git diff --cached --text'),
      true,
    ]);
  });

  test('reads the branch when the folder has gone, and says when conflicts cannot be told', async () => {
    const { project, work, changes } = await openProject();
    const run = await work('touch b; git add b; git commit -m B');
    sh(project, `rm -r ${run.worktree.path}; git branch -m renamed`);
    expect(await changes(run)).toMatchObject({
      files: [{ path: 'b' }],
      conflicts: null,
      warnings: [expect.stringContaining('main is gone')],
    });
  });
});

describe('discard', () => {
  test('keeps all that the agent made in a ref, and nothing that was copied or set up', async () => {
    const { project, work, discard, changes, mergeOne, resume, expectNothingLeft } = await openProject();
    sh(project, 'echo KEY=1 >.env');
    const script =
      'touch b; git add b; git commit -m B; echo staged >a.txt; git add a.txt; echo later >a.txt; touch c findings.log';
    const run = await work(`sleep 0.05; ${script}`, {
      copy: ['.env'],
      setup: 'sleep 0.05; mkdir deps; touch deps/x',
    });
    const { ref, extras_ref: extras, ...rest } = await discard(run);
    expect(rest).toEqual({ removed: true, warnings: [] });
    expect(git(project, 'ls-tree', '--name-only', ref)).toBe('.gitignore\na.txt\nb\nc');
    expect(
      sh(
        project,
        `git gc -q --prune=now; git ls-tree -r --name-only ${extras}; git show ${ref}:a.txt ${extras}^2:a.txt`,
      ),
    ).toBe('.gitignore\na.txt\nb\nc\nfindings.log\nlater\nstaged');
    expectNothingLeft();
    expect(await discard(run)).toMatchObject({ ref, removed: false });
    await expect(changes(run)).rejects.toThrow(ref);
    expect((await mergeOne(run)).outcome).toBe('blocked');

    const first = git(project, 'rev-parse', ref, extras).split('\n');
    expect((await resume(run, 'touch d')).warnings).toEqual([expect.stringContaining(ref)]);
    await discard(run);
    expect(git(project, 'rev-list', extras).split('\n')).toEqual(expect.arrayContaining(first));
  });

  test("keeps the agent's ignored files although the check touched them", async () => {
    const { project, work, discard } = await openProject();
    const run = await work('sleep 0.05; touch b; echo agent | tee one.log >two.log; sleep 0.05', {
      check: 'sleep 0.05; echo check >>one.log; chmod -R u+w .; touch check.log',
    });
    const { extras_ref: extras } = await discard(run);
    expect(
      sh(project, `git show ${extras}:one.log ${extras}:two.log; git diff --name-only ${extras}^ ${extras}`),
    ).toBe('agent\ncheck\nagent\none.log\ntwo.log');
  });

  test('keeps commits wherever the agent left them, and deletes no branch but its own', async () => {
    const { project, work, discard } = await openProject();
    git(project, 'branch', 'develop');
    const commit = (name) => `touch ${name}; git add .; git commit -m ${name}`;
    const run = await work(
      `${commit('own')}; git checkout --detach main; ${commit('detached')}; git checkout develop; ${commit('theirs')}`,
    );
    const { extras_ref, warnings } = await discard(run);
    expect(git(project, 'log', '--format=%s', extras_ref).split('\n')).toEqual(
      expect.arrayContaining(['own', 'detached', 'theirs']),
    );
    expect([git(project, 'branch'), warnings]).toEqual([
      'develop\n* main',
      [expect.stringContaining('develop stays')],
    ]);
  });

  test('keeps a detached commit although the agent went on to a branch without any', async () => {
    const { project, work, discard } = await openProject();
    const { extras_ref } = await discard(
      await work('git checkout --detach; git commit --allow-empty -m Aside; git checkout --orphan new'),
    );
    expect(git(project, 'log', '--format=%s', extras_ref)).toContain('Aside');
  });

  test('moves aside what does not belong in git', async () => {
    const { project, work, discard } = await openProject();
    sh(project, 'echo KEY=1 >.env');
    const run = await work(
      'sleep 0.05; echo NEW=2 >>.env; mkdir deps; touch deps/{1..201}; git init -q n; cd n; touch f; git add f; git commit -m Inner',
      { copy: ['.env'] },
    );
    const { ref, kept_folder } = await discard(run);
    expect(git(project, 'ls-tree', '-r', '--name-only', ref)).toBe('.gitignore\na.txt\nn/f');
    expect(sh(kept_folder, 'cat .env; ls deps | wc -l; git -C n log --format=%s')).toMatch(
      /^KEY=1\nNEW=2\n *201\nInner$/,
    );
  });

  test('respects a lock, and keeps whole a folder whose repository has gone', async () => {
    const { project, work, discard, list } = await openProject();
    const run = await work('echo work >b');
    git(project, 'worktree', 'lock', run.worktree.path);
    await expect(discard(run)).rejects.toThrow('locked');
    fs.rmSync(path.join(project, '.git'), { recursive: true });
    expect(await list()).toMatchObject([{ state: 'unknown' }]);
    const { ref, kept_folder } = await discard(run);
    expect([ref, read(kept_folder, 'b'), await list()]).toEqual([null, 'work', []]);
  });

  test('the list tells what is merged, also by a squash or from before there were records', async () => {
    const { project, home, work, mergeOne, list, discard } = await openProject();
    const runs = [
      await work('touch b'),
      await work('touch c; git add c; git commit -m C'),
      await work('touch d'),
      await work('touch e.log'),
    ];
    await mergeOne(runs[0]);
    sh(project, `git merge --squash ${runs[1].worktree.branch}; git commit -m Squashed`);
    fs.rmSync(path.join(home, 'worktree-records', `${runs[2].session_id}.json`));
    const held = await list();
    expect(runs.map((run) => held.find(({ session_id }) => session_id === run.session_id).state)).toEqual([
      'merged',
      'merged',
      'unmerged',
      'empty',
    ]);
    await expect(discard(runs[2], { only_if_merged: true })).rejects.toThrow('not merged');
    expect((await discard(runs[1], { only_if_merged: true })).removed).toBe(true);
  });
});

describe('publish', () => {
  /** `gh` is a script that answers as gh 2.102 does, or absent. */
  async function withRemote(gh = undefined) {
    const bin = temporaryFolder();
    sh(bin, 'for name in git bash sh rm cat touch; do ln -s "$(type -P $name)" .; done');
    if (gh)
      fs.writeFileSync(path.join(bin, 'gh'), `#!/bin/sh\nprintf '%s\\n' "$@" >>${bin}/args\n${gh}`, {
        mode: 0o755,
      });
    const opened = await openProject({}, { PATH: bin });
    const remote = temporaryFolder();
    sh(opened.project, `git init --bare ${remote}; git remote add origin ${remote}`);
    return { ...opened, remote, ghArguments: () => read(bin, 'args').split('\n') };
  }
  const URL = 'https://github.com/acme/shop/pull/1';

  test('commits and pushes, never by force, and says why there is no pull request', async () => {
    const { project, remote, work, resume, publish } = await withRemote();
    const run = await work('touch b', { branch: 'fix/b' });
    expect(await publish(run)).toEqual({
      branch: 'fix/b',
      remote: 'origin',
      commit: git(remote, 'rev-parse', 'fix/b'),
      pull_request: 'none',
      pull_request_url: null,
      warnings: [expect.stringContaining('gh is not installed')],
    });
    const pushed = git(remote, 'for-each-ref');
    sh(
      project,
      'git config remote.origin.push "+refs/heads/*:refs/heads/*"; git config remote.origin.mirror true',
    );
    await resume(run, 'git commit --amend -m Other');
    await expect(publish(run)).rejects.toThrow('never push by force');
    await expect(publish(run, { remote })).rejects.toThrow('No remote is named');
    await expect(publish(await work('touch c.log'))).rejects.toThrow('no changes');
    expect(git(remote, 'for-each-ref')).toBe(pushed);
  });

  test.each([
    [`echo ${URL}`, 'opened', URL],
    [
      `printf 'a pull request for branch "b" into branch "main" already exists:\\n${URL}\\n' >&2; exit 1`,
      'existing',
      URL,
    ],
    ['echo "To get started with GitHub CLI, please run:  gh auth login" >&2; exit 4', 'none', null],
  ])('reads what gh answers (%#)', async (gh, pull_request, pull_request_url) => {
    const { work, publish, ghArguments } = await withRemote(gh);
    const title = "It's $(exit 9) `x`";
    expect(await publish(await work('touch b', { title, branch: 'b' }))).toMatchObject({
      pull_request,
      pull_request_url,
    });
    expect(ghArguments().slice(0, 8)).toEqual([
      'pr',
      'create',
      '--head',
      'b',
      '--base',
      'main',
      '--title',
      title,
    ]);
  });

  test('among several remotes gh is told which, and a failed check is not kept quiet', async () => {
    const { project, remote, work, publish, ghArguments } = await withRemote(`echo ${URL}`);
    sh(
      project,
      `git remote add fork https://me:secret@github.com/me/shop.git; git remote set-url --push fork ${remote}`,
    );
    const run = await work('touch b', { check: 'false', max_fix_attempts: 0 });
    expect((await publish(run)).pull_request).toBe('none');
    expect((await publish(run, { remote: 'fork' })).warnings).toEqual([
      expect.stringContaining('failed its check'),
    ]);
    expect(ghArguments().slice(-2)).toEqual(['--repo', 'github.com/me/shop']);
  });

  test("the user's pre-push hook runs, and an agent's way of connecting does not", async () => {
    const { project, work, publish } = await withRemote();
    sh(
      project,
      `printf '#!/bin/sh\necho "found a secret" >&2; exit 1' >.git/hooks/pre-push; chmod +x .git/hooks/pre-push`,
    );
    await expect(publish(await work('touch b'))).rejects.toThrow('found a secret');
    const wire = tripwire();
    await expect(
      publish(await work(`touch b; git config remote.origin.receivepack '${wire.command}'`)),
    ).rejects.toThrow('receivepack');
    expect(wire.hasRun()).toBe(false);
  });
});

test('a renamed file counts once among those that await a review', async () => {
  const { coordinator, work } = await openProject();
  expect((await work('mv a.txt b.txt; touch c')).worktree.changed_files).toEqual(['a.txt', 'b.txt', 'c']);
  expect((await ask(coordinator, '/attention')).endings).toMatchObject([{ unmerged_files: 2 }]);
});
