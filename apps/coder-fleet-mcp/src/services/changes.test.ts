import { expect, test } from 'vitest';
import { toLogEntry } from '../repositories/chat-log.js';
import { hasCommittedSincePush } from './changes.js';

test.each([
  [['git commit -m x', 'git push'], false],
  [['git commit -m x && git push -u origin b', 'git status'], false],
  [['git commit -m x\ngit push'], false],
  [['git commit -m x', 'gh pr create --fill'], false],
  [['ls'], false],
  [['git push', 'git -C app commit --amend'], true],
  [['git push\ngit stash'], true],
])('after %j it is %s that a commit may be unpushed', (commands, expected) => {
  const call = (command) =>
    toLogEntry({ role: 'assistant', content: [{ type: 'tool-call', args: { command } }] });
  expect(hasCommittedSincePush(commands.map(call).reverse())).toBe(expected);
});
