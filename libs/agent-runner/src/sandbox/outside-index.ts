// The index that a person's git uses in a sandboxed worktree. Nothing here reads the worktree's files.
import type { Git } from '../git/git.js';
import { indexOf } from './unfinished.js';

/** A submodule's repository is in the sandbox. git outside would fail to find it, or obey the agent's settings. */
export async function passOverSubmodules(git: Git): Promise<void> {
  const links = (await indexOf(git)).flatMap((entry) => /^160000 \w+ 0\t(.+)/s.exec(entry)?.[1] ?? []);
  await git.feed(links, 'update-index', '--assume-unchanged', '-z', '--stdin');
}

/** Moves the index from one commit to another. What a person has staged stays, unless the commit contradicts it. */
export async function followCommit(git: Git, from: string, to: string): Promise<void> {
  await git.run('read-tree', '-m', '-i', from, to).catch(() => git.run('read-tree', '--reset', '-i', to));
  await passOverSubmodules(git);
}
