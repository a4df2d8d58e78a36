// Saves all that is in a worktree and cannot be made again, before the worktree goes.
import fs from 'node:fs';
import path from 'node:path';
import { onDisk, parentOf, shown, signatureOf, statOf, staysInside } from '../git/file-names.js';
import type { Git } from '../git/git.js';
import { hasOwnCommits } from '../git/snapshot.js';
import { filesBelow } from '../git/status.js';
import { writeTree } from '../git/write-tree.js';
import { isLink } from '../sandbox/paths.js';
import { visitedCommits } from '../worktrees/left-behind.js';
import { extrasRefOf, keptRefOf } from '../worktrees/names.js';
import type { SessionWorktree, Work } from '../worktrees/session-worktree.js';

/**
 * More are a build or a download, which would swell the repository for good.
 * @limit The ignored files that a discard keeps in a ref. More are moved to `kept` in the home folder.
 */
const MAX_FILES_IN_GIT = 200;
/** @limit The size of the ignored files that a discard keeps in a ref. More is moved to `kept` in the home folder. */
const MAX_IN_GIT_BYTES = 10 * 1024 * 1024;

/** What is moved out of the worktree, as it does not belong in git. */
interface SetAside {
  /** Raw names. */
  files: string[];
  /** The git folders of submodules with commits of their own, by the submodule's raw name. */
  repositories: [name: string, gitFolder: string][];
}

/** Ignored files that neither our copy nor our commands made. A copied file that was edited may hold secrets. */
async function agentsIgnoredFiles(
  { record }: SessionWorktree,
  git: Git,
  nested: string[],
): Promise<{ plain: string[]; apart: string[] }> {
  const listed = await git.entries('ls-files', '--others', '--ignored', '--exclude-standard', '-z');
  const copied = new Map(record.copied);
  const { commandTimes } = record;
  const isAgentsTime = (time: number): boolean =>
    time >= (commandTimes[0]?.[0] ?? 0) && !commandTimes.some(([from, to]) => time >= from && time <= to + 1);
  // A check may touch a file that the agent made, so the last change alone does not tell whose it is.
  const isAgents = (name: string): boolean => {
    const stat = statOf(record.path, name);
    return stat !== undefined && [stat.birthtimeMs, stat.mtimeMs, stat.ctimeMs].some(isAgentsTime);
  };
  const found = [...listed.map((name) => name.replace(/\/$/, '')), ...nested].filter(
    (name) => !copied.has(name) && isAgents(name),
  );
  const edited = [...copied]
    .filter(([name, was]) => ![was, 'missing'].includes(signatureOf(record.path, name)))
    .map(([name]) => name);
  const stats = found.map((name) => statOf(record.path, name)!);
  const bytes = stats.reduce((sum, { size }) => sum + size, 0);
  const fits = found.length <= MAX_FILES_IN_GIT && bytes <= MAX_IN_GIT_BYTES;
  const isPlain = (_name: string, at: number): boolean =>
    fits && (stats[at]!.isFile() || stats[at]!.isSymbolicLink());
  return {
    plain: found.filter(isPlain),
    apart: [...edited, ...found.filter((name, at) => !isPlain(name, at))],
  };
}

/** The work's tree with what a merge leaves out: by-products, ignored files, and work in submodules as plain files. */
async function wholeTree(
  worktree: SessionWorktree,
  work: Work,
  git: Git,
): Promise<{ tree: string; aside: SetAside }> {
  const { record } = worktree;
  const outermost = work.submodules.filter(
    ({ name }) => !work.submodules.some((other) => name.startsWith(`${other.name}/`)),
  );
  const changed = outermost
    .map(({ name }) => name)
    .filter((name) => work.submodules.some((inner) => inner.tree && `${inner.name}/`.startsWith(`${name}/`)));
  const inside = await filesBelow(git, [...outermost.map(({ name }) => name), ...work.status.repositories]);
  const { plain, apart } = await agentsIgnoredFiles(worktree, git, inside.ignored);
  const isIn =
    (folders: string[]) =>
    (name: string): boolean =>
      folders.some((folder) => name.startsWith(`${folder}/`));
  const inUnchanged = isIn(outermost.map(({ name }) => name).filter((name) => !changed.includes(name)));
  const copied = new Map(record.copied);
  const update = [
    ...work.omitted.filter((name) => !copied.has(name) && statOf(record.path, name)?.isDirectory() === false),
    ...inside.files.filter(isIn(changed)),
    ...plain.filter((name) => !inUnchanged(name)),
  ];
  const repositories: SetAside['repositories'] = [];
  for (const submodule of work.submodules.toReversed())
    if (await hasOwnCommits(submodule)) {
      const folder = await submodule.git.folder();
      repositories.push([submodule.name, git.confinement?.onHost(folder) ?? folder]);
    }
  const files = [
    ...apart,
    ...plain.filter(inUnchanged),
    ...work.status.repositories.map((name) => `${name}/.git`),
  ];
  const tree =
    update.length + changed.length > 0
      ? await writeTree(git, { from: work.tree, remove: changed, update })
      : work.tree;
  await worktree.bringOut(tree);
  return { tree, aside: { files, repositories } };
}

/** Commits that the worktree has been on, or its branch is on, and that no other branch keeps. */
async function strayCommits(
  worktree: SessionWorktree,
  { parents }: Work,
  others: (string | undefined)[],
): Promise<string[]> {
  const { record, repository } = worktree;
  const candidates = [
    ...(await visitedCommits(worktree)),
    ...others.filter((commit) => commit !== undefined),
  ];
  if (candidates.length === 0) return [];
  await worktree.bringOut(...candidates);
  const kept = [...parents, `--exclude=${record.ownBranch}`, '--branches', '--remotes', '--tags'];
  const unkept = new Set(
    await repository.git.lines('rev-list', '--ignore-missing', ...candidates, '--not', ...kept, '--'),
  );
  const strays = [...new Set(candidates)].filter((commit) => unkept.has(commit));
  return strays.length > 1 ? repository.git.lines('merge-base', '--independent', ...strays) : strays;
}

/** Commits that must be kept, although they are no part of the work as it stands. */
async function otherCommits(
  worktree: SessionWorktree,
  work: Work,
  earlier: (string | undefined)[],
): Promise<string[]> {
  const { record, repository } = worktree;
  const strays = await strayCommits(worktree, work, [await repository.tipOf(record.ownBranch), ...earlier]);
  // What was staged and then changed again is in the index alone.
  const { files, unmerged } = work.status;
  if (unmerged.length > 0 || !files.some(({ state }) => /^[AMT][MDT]/.test(state))) return strays;
  const staged = await writeTree(await worktree.git(), {
    from: 'index',
    remove: record.copied.map(([name]) => name),
    update: [],
  });
  await worktree.bringOut(staged);
  return [...strays, await repository.commit(staged, [work.head], 'What was staged')];
}

/** Writes the ref that keeps the work, and a second for what a merge would leave out. Nothing in the worktree changes. */
export async function keepWork(worktree: SessionWorktree, work: Work, message: string): Promise<SetAside> {
  const { record, repository } = worktree;
  const [ref, extrasRef] = [keptRefOf(record.session_id), extrasRefOf(record.session_id)];
  const { tree, aside } = worktree.gitFolder
    ? await wholeTree(worktree, work, await worktree.git())
    : { tree: work.tree, aside: { files: [], repositories: [] } };
  const [earlier, earlierExtras] = await Promise.all([
    repository.commitAt(ref),
    repository.commitAt(extrasRef),
  ]);
  const others = await otherCommits(worktree, work, [earlier, earlierExtras]);
  const commit = await worktree.commit(work, message);
  // This comes first, as it takes over what the other ref held.
  if (tree !== work.tree || others.length > 0) {
    const extras = await repository.commit(
      tree,
      [commit, ...others],
      'Keep the files and commits that a merge leaves out',
    );
    await repository.git.run('update-ref', '--create-reflog', extrasRef, extras, earlierExtras ?? '');
  }
  await repository.git.run('update-ref', '--create-reflog', ref, commit, earlier ?? '');
  return aside;
}

/** Moves these into a folder of their own. Returns false if there was nothing to move. */
export async function moveAside(
  worktree: SessionWorktree,
  { files, repositories }: SetAside,
  folder: string,
): Promise<boolean> {
  const top = worktree.record.path;
  const move = (from: fs.PathLike, name: string): void => {
    fs.mkdirSync(onDisk(folder, parentOf(name)), { recursive: true, mode: 0o700 });
    fs.renameSync(from, onDisk(folder, name));
  };
  for (const [name, gitFolder] of repositories) {
    const kept = path.join(folder, shown(name), '.git');
    // It may lie on another disk, in the repository's own git folder.
    fs.cpSync(gitFolder, kept, { recursive: true });
    // git would write through a link.
    if (isLink(path.join(kept, 'config'))) continue;
    await worktree.repository.git.finish(
      ['config', '--file', path.join(kept, 'config'), '--unset', 'core.worktree'],
      { accepted: [0, 5] },
    );
  }
  for (const name of files) if (staysInside(top, name) && statOf(top, name)) move(onDisk(top, name), name);
  return files.length + repositories.length > 0;
}
