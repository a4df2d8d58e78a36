import { expect, test } from 'vitest';
import { mayHaveLocalCommits } from './local-commits.js';

const COMMIT = 'git commit -m x';

test.each([
  [['ls', 'git status', 'git merge-base main b'], false],
  [[COMMIT, 'git push'], false],
  [[`${COMMIT} && git -C app push -u origin b`, 'git status'], false],
  [[`${COMMIT}\ngit checkout -b b`, 'git checkout -- a', 'git push'], false],
  [['git stash', 'git rebase main', 'git stash pop', 'git push -f'], false],
  [['git push', 'git -c user.name="An Agent" commit --amend'], true],
  [[{ line: `${COMMIT} && git push`, hasSucceeded: false }], true],
  [[COMMIT, { line: 'git push | tail', output: ' ! [rejected] b -> b' }], true],
  [[COMMIT, 'git push --dry-run', 'git log --grep push'], true],
  [[COMMIT, 'git push --tags', "grep 'git push' docs", 'echo git push'], true],
  [['git commit -m "explain git push"'], true],
  [['git switch -c side', COMMIT, 'git push origin b'], true],
  [['git switch -c b', COMMIT, 'cd app; git push -u origin b 2>&1'], false],
  [['git stash', 'git push'], true],
  [[COMMIT, 'git checkout b', 'git push'], true],
])('after %j it is %s that work may be unpushed', (commands, expected) => {
  const complete = (command) => ({
    output: '',
    hasSucceeded: true,
    ...(command.line ? command : { line: command }),
  });
  expect(mayHaveLocalCommits(commands.map(complete))).toBe(expected);
});
