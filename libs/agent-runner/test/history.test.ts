// Merges after the user or the agent has amended, reset or rebased commits that both had.
import { temporaryFolder } from '@quarterdeck/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openProject, sh } from './project.js';
import { git } from './support.js';

const commit = (name) => `echo ${name} >${name}; git add .; git commit -m ${name}`;
/** The files of main, and how many of its commits ever held the secret. */
const stateOf = (project) => sh(project, 'ls; git rev-list --count --full-history main -- secret');

test('a commit that the user has dropped is neither merged nor pushed', async () => {
  const { project, work, resume, changes, merge, mergeOne, publish } = await openProject();
  const remote = temporaryFolder();
  sh(
    project,
    `git init --bare ${remote}; git remote add origin ${remote}; git branch release; ${commit('secret')}`,
  );
  const [run, other] = [await work(`git checkout -b mine; ${commit('b')}; touch c`), await work('touch d')];
  expect((await merge([other], { into: 'release', dry_run: true }))[0].warnings).toEqual([
    expect.stringContaining('1 commit that release lacks'),
  ]);
  git(project, 'reset', '--hard', 'HEAD~');
  expect((await changes(run)).warnings).toEqual([expect.stringContaining('bring back 1 commit')]);
  await expect(publish(run)).rejects.toThrow('Nothing was pushed');
  expect([(await mergeOne(other)).outcome, git(remote, 'for-each-ref')]).toEqual(['blocked', '']);
  expect((await resume(run, 'true')).worktree.changed_files).toEqual(['b', 'c']);
  expect([(await mergeOne(run)).outcome, stateOf(project)]).toEqual(['merged', 'a.txt\nb\nc\n0']);
});

test('nor one that the agent took in itself, and that a squash has purged', async () => {
  const { project, work, resume, mergeOne } = await openProject();
  const run = await work(commit('b'));
  sh(project, `${commit('secret')}; git rm secret; ${commit('c')}`);
  await resume(run, 'git merge --no-edit main');
  sh(project, 'git reset --soft HEAD~2; git commit -m Purged');
  expect((await mergeOne(run)).outcome).toBe('blocked');
  await resume(run, 'true');
  expect([(await mergeOne(run)).outcome, stateOf(project)]).toEqual(['merged', 'a.txt\nb\nc\n0']);
});

test("the user's amendment of a merge stands, and a merge that was reset away is work again", async () => {
  const { project, work, resume, mergeOne, list } = await openProject();
  const run = await work('touch b secret');
  await mergeOne(run);
  git(project, 'reset', '--hard', 'HEAD~');
  expect(await list()).toMatchObject([{ state: 'unmerged' }]);
  expect((await mergeOne(run)).outcome).toBe('merged');

  sh(project, 'git rm secret; git commit --amend --no-edit');
  expect(await list()).toMatchObject([{ state: 'merged' }]);
  expect((await resume(run, 'touch c')).warnings).toEqual([expect.stringContaining('has dropped commits')]);
  expect([(await mergeOne(run)).outcome, stateOf(project)]).toEqual(['merged', 'a.txt\nb\nc\n0']);
});

test("an agent's amendment of what is merged becomes a change of its own", async () => {
  const { project, work, resume, changes, mergeOne } = await openProject();
  const run = await work(`touch debug; ${commit('feature')}`);
  await mergeOne(run);
  await resume(run, 'git rm debug; git commit --amend -m Feature');
  expect((await changes(run)).files).toMatchObject([{ path: 'debug', status: 'deleted' }]);
  expect(await mergeOne(run)).toMatchObject({
    outcome: 'blocked',
    message: expect.stringContaining('amended or reset'),
  });
  await resume(run, 'true');
  expect([(await mergeOne(run)).outcome, sh(project, 'ls')]).toEqual(['merged', 'a.txt\nfeature']);
});

test("the review of an agent that has rebased shows none of the user's amendment", async () => {
  const { project, work, resume } = await openProject();
  sh(project, commit('secret'));
  const run = await work(commit('b'));
  sh(project, 'git mv secret c; git commit --amend -m C');
  expect((await resume(run, 'git rebase --onto main HEAD~')).worktree.changed_files).toEqual(['b']);
});

test("in any order of commits, resets, resumes and merges, main ends with the agent's files and those that the user kept", async () => {
  const { project, work, resume, mergeOne } = await openProject();
  const first = git(project, 'rev-parse', 'HEAD');
  const step = fc.constantFrom('commit', 'commit', 'drop', 'drop', 'bring', 'agent merges', 'merge');
  const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 7 }), async (steps) => {
    sh(project, `git reset --hard ${first}; ${commit('user')}`);
    const run = await work('touch agent');
    const expected = new Set(['.gitignore', 'a.txt', 'agent', 'user']);
    for (const [at, kind] of steps.entries()) {
      const last = git(project, 'log', '-1', '--format=%s');
      if (kind === 'commit') {
        sh(project, commit(`user${at}`));
        expected.add(`user${at}`);
      } else if (kind === 'drop') {
        if (expected.delete(last)) git(project, 'reset', '--hard', 'HEAD~');
      } else if (kind === 'merge') await mergeOne(run);
      else {
        const script = `${kind === 'bring' ? 'true' : 'git merge --no-edit main'}; touch agent${at}`;
        await resume(run, script, { merge_target: kind === 'bring' });
        expected.add(`agent${at}`);
      }
    }
    if ((await mergeOne(run)).outcome === 'blocked') {
      await resume(run, 'true');
      await mergeOne(run);
    }
    expect(git(project, 'ls-files').split('\n')).toEqual([...expected].sort());
  });
  const examples = [[['drop', 'commit', 'merge', 'agent merges', 'drop']]];
  await fc.assert(property, { seed: 13, numRuns: 3, examples, endOnFailure: true });
});
