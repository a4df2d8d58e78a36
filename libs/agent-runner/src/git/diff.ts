import type { ChangedFile } from '@quarterdeck/coordinator-protocol';
import { shown } from './file-names.js';
import type { Git } from './git.js';
import type { Snapshot } from './snapshot.js';

/** Two trees of one repository, which is a submodule if there is a prefix. */
export interface Comparison {
  git: Git;
  from: string;
  to: string;
  /** Raw, with a closing slash. */
  prefix: string;
}

/**
 * Nobody reads a larger one line by line.
 * @limit A file whose lines a review counts and shows. A larger one counts as binary.
 */
const MAX_TEXT_FILE_BYTES = 8 * 1024 * 1024;
const DIFF = ['diff-tree', '-r', '--no-ext-diff', '--no-textconv', '--ignore-submodules=none'];
const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

/** All that a snapshot changes, in its own repository and in its submodules. */
export async function comparisonsOf(git: Git, base: string, snapshot: Snapshot): Promise<Comparison[]> {
  const comparisons = [{ git, from: base, to: snapshot.tree, prefix: '' }];
  for (const { git: inner, name, base: from, tree } of snapshot.submodules) {
    if (!tree) continue;
    const known = from && (await inner.ask('rev-parse', '-q', '--verify', `${from}^{tree}`));
    comparisons.push({
      git: inner,
      from: known ?? (await inner.run('mktree')),
      to: tree,
      prefix: `${name}/`,
    });
  }
  return comparisons;
}

/** For each file its raw name, or both if it was renamed. */
export async function changedNames({ git, from, to, prefix }: Comparison): Promise<string[][]> {
  const entries = await git.entries(...DIFF, '-M', '--name-status', '-z', from, to);
  const files: string[][] = [];
  for (let at = 0; at < entries.length;) {
    const count = entries[at++]!.startsWith('R') ? 2 : 1;
    files.push(entries.slice(at, (at += count)).map((name) => prefix + name));
  }
  return files;
}

/** Raw names, each with git's letter for its change. */
export async function changesBetween(git: Git, from: string, to: string): Promise<Map<string, string>> {
  const entries = await git.entries(...DIFF, '--name-status', '-z', from, to);
  return new Map(entries.flatMap((letter, at) => (at % 2 === 0 ? [[entries[at + 1]!, letter]] : [])));
}

/** The files and the patch. A renamed file is wanted if either of its names is. */
export async function describeChanges(
  { git, from, to, prefix }: Comparison,
  isWanted: (path: string) => boolean,
): Promise<{ files: ChangedFile[]; diff: string }> {
  const limited = git.with({ settings: [['core.bigFileThreshold', String(MAX_TEXT_FILE_BYTES)]] });
  const prefixes = [`--src-prefix=a/${shown(prefix)}`, `--dst-prefix=b/${shown(prefix)}`];
  const entries = await limited.entries(...DIFF, '-M', '--raw', '--numstat', '-z', from, to);
  const take = (): string => entries[at++]!;
  const all: (ChangedFile & { names: string[] })[] = [];
  let at = 0;
  while (entries[at]?.startsWith(':')) {
    const letter = take().split(' ')[4]![0]!;
    const names = (letter === 'R' ? [take(), take()] : [take()]).map(shown);
    const paths = names.map((name) => shown(prefix) + name);
    const old = letter === 'R' && { old_path: paths[0] };
    all.push({
      path: paths.at(-1)!,
      status: STATUSES[letter] ?? 'modified',
      added: null,
      removed: null,
      ...old,
      names,
    });
  }
  for (const file of all) {
    const [added, removed] = take().split('\t');
    if (added !== '-') [file.added, file.removed] = [Number(added), Number(removed)];
    if (file.status === 'renamed') at += 2;
  }
  const wanted = all.filter(({ path, old_path }) => isWanted(path) || (old_path && isWanted(old_path)));
  if (wanted.length === 0) return { files: [], diff: '' };
  const only =
    wanted.length === all.length
      ? []
      : narrowest(
          wanted.flatMap(({ names }) => names),
          all,
          wanted,
        );
  const diff = await limited.bytes([...DIFF, '-M', '-p', ...prefixes, from, to, '--', ...only]);
  return { files: wanted.map(({ names: _names, ...file }) => file), diff: diff.toString() };
}

/** Pathspecs for some files. A folder stands for those in it, as a command line holds only so many. */
function narrowest(names: string[], all: { names: string[] }[], wanted: { names: string[] }[]): string[] {
  const foldersOf = (name: string): string[] =>
    [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index));
  const isWanted = new Set(wanted);
  const mixed = new Set(
    all.filter((file) => !isWanted.has(file)).flatMap((file) => file.names.flatMap(foldersOf)),
  );
  const specs = names.map((name) => foldersOf(name).find((folder) => !mixed.has(folder)) ?? name);
  return [...new Set(specs)].map((spec) => `:(literal)${spec}`);
}
