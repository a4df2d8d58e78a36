// Reads a checkout's files, committed or not, into a tree. No ref, file or index entry changes.
import { createHash } from 'node:crypto';
import path from 'node:path';
import { shown, statOf, staysInside } from './file-names.js';
import type { Git } from './git.js';
import { isCheckout } from './repository.js';
import { filesBelow, type Status, statusOf } from './status.js';
import { declaredSubmodules, nestedGit } from './submodules.js';
import { writeTree } from './write-tree.js';

export interface Submodule {
  /** Raw, from the top of the outermost checkout. */
  name: string;
  git: Git;
  /** Its commit at the base. Undefined if it is new or was never filled. */
  base: string | undefined;
  /** Set if it has work that exists nowhere else, which no commit of the outer repository can hold. */
  tree: string | undefined;
  isFilled: boolean;
}

export interface Snapshot {
  status: Status;
  /** Of a commit that would hold it: HEAD, and what is being merged. */
  parents: string[];
  tree: string;
  /** False if HEAD holds it already. */
  needsCommit: boolean;
  /** Identifies the tree together with the work in submodules. */
  content: string;
  submodules: Submodule[];
  /** The changed files that were left out of the tree. */
  omitted: string[];
}

export interface SnapshotOptions {
  env: Record<string, string>;
  /** The commit against which a submodule has moved. */
  base: string | undefined;
  /** Whether a changed file is no work. */
  omits?: (name: string, state: string) => boolean;
}

/** A submodule, followed by its own. `hasMoved` is false if the index should keep its commit. */
async function readSubmodule(
  outer: Git,
  name: string,
  { env, base: outerBase }: SnapshotOptions,
): Promise<{ found: Submodule[]; hasMoved: boolean }> {
  const folder = path.join(outer.cwd, shown(name));
  const base = outerBase && (await outer.ask('rev-parse', '-q', '--verify', `${outerBase}:${shown(name)}`));
  const read = async (): Promise<[Git, Snapshot]> => {
    // Nothing here needs the network, and its settings could name a program for reaching it.
    const git = (await nestedGit(env, folder, outer)).with({ env: { GIT_ALLOW_PROTOCOL: 'none' } });
    return [git, await takeSnapshot(git, { env, base })];
  };
  const [git, inner] = (isCheckout(folder) && (await read().catch(() => undefined))) || [];
  const head = inner?.status.head;
  if (!git || !inner || !head) {
    const update = (await filesBelow(outer, [name])).files.map((file) => file.slice(name.length + 1));
    const inside = outer.with({ cwd: folder, env: { GIT_WORK_TREE: folder } });
    const tree = update.length > 0 ? await writeTree(inside, { from: undefined, update }) : undefined;
    return { found: [{ name, git: outer, base: undefined, tree, isFilled: false }], hasMoved: false };
  }
  const isPushed =
    head === base || (await git.run('for-each-ref', '--contains', head, 'refs/remotes')) !== '';
  const tree = inner.needsCommit || !isPushed ? inner.tree : undefined;
  const deeper = inner.submodules.map((submodule) => ({ ...submodule, name: `${name}/${submodule.name}` }));
  const hasMoved = head !== base && !(await hasPinned(outer, outerBase, name, head));
  return { found: [{ name, git, base, tree, isFilled: true }, ...deeper], hasMoved };
}

/** A merge moves a submodule's commit and not its files. Those are then behind, and nobody's choice. */
async function hasPinned(
  git: Git,
  since: string | undefined,
  name: string,
  commit: string,
): Promise<boolean> {
  if (!since) return false;
  const range = ['--ignore-missing', 'HEAD', 'MERGE_HEAD', `^${since}`];
  const options = [
    '-m',
    '--format=',
    '--raw',
    '--no-abbrev',
    '--no-show-signature',
    '--ignore-submodules=none',
  ];
  return (await git.run('log', ...options, ...range, '--', `:(literal)${shown(name)}`)).includes(commit);
}

/** `git add` makes a link of any repository that it finds, which would be an empty folder to everybody else. */
async function isAccidentalLink(git: Git, name: string, base: string | undefined): Promise<boolean> {
  if (
    !isCheckout(path.join(git.cwd, shown(name))) ||
    (await declaredSubmodules(git)).some(({ folder }) => folder === shown(name))
  )
    return false;
  return !base || (await git.ask('rev-parse', '-q', '--verify', `${base}:${shown(name)}`)) === undefined;
}

/** The submodules in the index, and the files whose changes `git status` has been told to pass over. */
async function unusualEntries(git: Git): Promise<{ links: string[]; hidden: string[] }> {
  const entries = await git.entries('ls-files', '--stage', '-v', '-z');
  const namesOf = (pattern: RegExp): string[] => [
    ...new Set(
      entries.filter((entry) => pattern.test(entry)).map((entry) => entry.slice(entry.indexOf('\t') + 1)),
    ),
  ];
  return {
    links: namesOf(/^. 160000/).filter(
      (name) => staysInside(git.cwd, name) && statOf(git.cwd, name)?.isDirectory(),
    ),
    hidden: namesOf(/^[a-zS] 1[02]0/).filter((name) => statOf(git.cwd, name)),
  };
}

export async function takeSnapshot(git: Git, options: SnapshotOptions): Promise<Snapshot> {
  const [status, { links, hidden }, mergeHead] = await Promise.all([
    statusOf(git),
    unusualEntries(git),
    git.readOwnFile('MERGE_HEAD'),
  ]);
  const submodules: Submodule[] = [];
  const unmoved = new Set<string>();
  const accidental: string[] = [];
  for (const name of links) if (await isAccidentalLink(git, name, options.base)) accidental.push(name);
  status.repositories.push(...accidental);
  for (const name of links.filter((link) => !accidental.includes(link))) {
    const { found, hasMoved } = await readSubmodule(git, name, options);
    submodules.push(...found);
    if (!hasMoved) unmoved.add(name);
  }
  // A repository that a tool made, such as a project generator, counts as its files.
  const nested = (await filesBelow(git, status.repositories)).files.map((name) => ({ name, state: '??' }));
  const files = [...status.files.filter(({ name }) => !accidental.includes(name)), ...nested];
  const omitted = new Set(files.filter(({ name, state }) => options.omits?.(name, state)));
  const unmerged = new Set(status.unmerged);
  const changed = files.filter(
    (file) => !omitted.has(file) && (!unmoved.has(file.name) || unmerged.has(file.name)),
  );
  // What is on disk under a deleted name is ignored, a folder, or listed again as untracked.
  const isDeleted = ({ name, state }: Status['files'][number]): boolean =>
    unmerged.has(name)
      ? !links.includes(name) && statOf(git.cwd, name)?.isDirectory() !== false
      : state.includes('D');
  const staged = [...omitted].filter(({ state }) => state.includes('A'));
  const remove = [
    ...hidden,
    ...accidental,
    ...[...changed.filter(isDeleted), ...staged].map(({ name }) => name),
  ];
  const update = [...hidden, ...changed.filter((file) => !isDeleted(file)).map(({ name }) => name)];
  const isClean = remove.length === 0 && files.every((file) => omitted.has(file) && /^[.?]/.test(file.state));
  const [headTree, newTree] = await Promise.all([
    status.head && git.run('rev-parse', `${status.head}^{tree}`),
    isClean && status.head ? undefined : writeTree(git, { from: 'index', remove, update }),
  ]);
  const tree = newTree ?? headTree!;
  const merging = mergeHead?.match(/^[0-9a-f]{40,}$/gm) ?? [];
  const inner = submodules.flatMap((submodule) => submodule.tree ?? []);
  return {
    status,
    parents: [...(status.head ? [status.head] : []), ...merging],
    tree,
    needsCommit: tree !== headTree || merging.length > 0,
    content:
      inner.length > 0
        ? createHash('sha1')
            .update([tree, ...inner].join())
            .digest('hex')
        : tree,
    submodules,
    omitted: [...omitted].map(({ name }) => name),
  };
}

/** Whether a submodule has commits that no remote has. One that was made there is in a reflog, even if only a tag keeps it. */
export async function hasOwnCommits({ git, base, isFilled }: Submodule): Promise<boolean> {
  if (!isFilled) return false;
  const [own, known] = [
    ['HEAD', '--branches', '--reflog'],
    ['--remotes', ...(base ? [base] : [])],
  ];
  return (await git.run('rev-list', '-1', '--ignore-missing', ...own, '--not', ...known)) !== '';
}
