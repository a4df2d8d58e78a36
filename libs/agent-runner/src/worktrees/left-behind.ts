// Finds work that an agent made and that is not in its worktree any more.
import fs from 'node:fs';
import path from 'node:path';
import { listSome } from '@quarterdeck/base';
import { ownCommits, refsAheadOf } from '../sandbox/own-commits.js';
import type { SessionWorktree, Work } from './session-worktree.js';

interface Visit {
  commit: string;
  how: string;
}

/** Read as a file, since git shows no reflog for a HEAD without a commit. Undefined if there is no such file. */
function readLog(gitFolder: string, ref: string): Visit[] | undefined {
  const file = path.join(gitFolder, 'logs', ref);
  if (!fs.existsSync(file)) return undefined;
  const lines = fs.readFileSync(file, 'utf8').matchAll(/^\w+ (?!0+ )(\w+) [^\t\n]*\t?(.*)$/gm);
  return [...lines].map(([, commit = '', how = '']) => ({ commit, how }));
}

async function visitsOf(worktree: SessionWorktree): Promise<Visit[]> {
  const { gitFolder } = worktree;
  if (!gitFolder) return [];
  const inSandbox = await worktree.privateRepository();
  // Its other branches and its stash go with it, so their commits count too.
  if (inSandbox) return (await ownCommits(inSandbox)).map((commit) => ({ commit, how: '' }));
  const logged = readLog(gitFolder, 'HEAD');
  if (logged) return logged;
  // A repository may keep its refs in a database.
  const commits = await (
    await worktree.git()
  ).lines('rev-list', '--walk-reflogs', '--ignore-missing', 'HEAD', '--');
  return commits.map((commit) => ({ commit, how: '' }));
}

/** Every commit that the worktree's HEAD has been on. A sandbox's may not be in the user's repository yet. */
export const visitedCommits = async (worktree: SessionWorktree): Promise<string[]> => [
  ...new Set((await visitsOf(worktree)).map(({ commit }) => commit)),
];

/** Branches, and commits on none, that the agent left and the present branch lacks. An amend is not among them. */
async function strays(worktree: SessionWorktree, work: Work): Promise<string[]> {
  const { record, repository } = worktree;
  const visits = await visitsOf(worktree);
  const visited = visits
    .map(({ commit }) => commit)
    .filter((commit) => commit !== work.head && commit !== record.base);
  if (visited.length === 0) return [];
  const target = record.target && (await repository.tipOf(record.target));
  const known = [work.head, record.base, ...(target ? [target] : [])];
  const format = '--format=%(objectname) %(refname:lstrip=2)';
  const branches = (
    await repository.git.lines(
      'for-each-ref',
      format,
      ...known.map((commit) => `--no-merged=${commit}`),
      'refs/heads',
    )
  )
    .map((line) => line.split(' '))
    .flatMap(([commit = '', name = '']) => (visited.includes(commit) ? [name] : []));
  const detached = visits.flatMap(
    ({ how }) => /^checkout: moving from ([0-9a-f]{40,}) /.exec(how)?.[1] ?? [],
  );
  const kept = [work.head, '--branches', '--remotes', '--tags'];
  const unkept =
    detached.length > 0
      ? await repository.git.lines('rev-list', '--ignore-missing', ...detached, '--not', ...kept, '--')
      : [];
  return [
    ...branches,
    ...unkept.filter((commit) => detached.includes(commit)).map((commit) => commit.slice(0, 12)),
  ];
}

export async function leftBehindWarnings(worktree: SessionWorktree, work: Work): Promise<string[]> {
  const { branch, ownBranch, project } = worktree.record;
  const inSandbox = worktree.gitFolder ? await worktree.privateRepository() : undefined;
  if (inSandbox) {
    const refs = await refsAheadOf(inSandbox, work.head);
    if (refs.length === 0) return [];
    return [
      `The agent left commits on ${listSome(refs, 5)} in its sandbox, and ended on a commit that lacks them. Those are not reviewed, checked or merged. Resume the session to have them taken in or deleted; a discard keeps them.`,
    ];
  }
  const places = await strays(worktree, work);
  // All worktrees share one stash.
  const stashes = (readLog(project.gitFolder, 'refs/stash') ?? []).filter(({ how }) =>
    [branch, ownBranch].some((name) => how.startsWith(`WIP on ${name}:`) || how.startsWith(`On ${name}:`)),
  );
  return [
    places.length > 0 &&
      `The worktree has also been on ${places.join(', ')}, with commits that ${branch} lacks. Those are not reviewed, checked or merged with it.`,
    stashes.length > 0 &&
      'The agent left changes in the stash, which `git stash list` shows. Those are not reviewed, checked or merged.',
  ].filter((warning) => typeof warning === 'string');
}
