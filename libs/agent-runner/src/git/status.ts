import fs from 'node:fs';
import { onDisk, shown, statOf } from './file-names.js';
import { type Git, joinEntries, splitEntries } from './git.js';

/** What differs from HEAD in a checkout. Names are raw. */
export interface Status {
  /** Undefined on a branch without a commit. */
  head: string | undefined;
  /** Undefined for a detached HEAD. */
  branch: string | undefined;
  /** `state` is git's two letters, for the index and the file, or `??` for an untracked file. */
  files: { name: string; state: string }[];
  unmerged: string[];
  /** Untracked repositories, which git does not look into. */
  repositories: string[];
  hasIgnored: boolean;
}

/** How many fields stand before the name, for each kind of entry. */
const FIELDS: Record<string, number> = { '1': 8, u: 10, '?': 1 };

export async function statusOf(git: Git, untracked: 'all' | 'no' = 'all'): Promise<Status> {
  const entries = await git.entries(
    ...['status', '--porcelain=v2', '-z', '--branch', '--no-ahead-behind', '--no-renames'],
    // Otherwise git runs itself in each submodule, under that one's settings.
    '--ignore-submodules=dirty',
    ...(untracked === 'all' ? ['-uall', '--ignored=matching'] : ['-uno']),
  );
  const header = (name: string): string | undefined =>
    entries.find((entry) => entry.startsWith(`# branch.${name} `))?.split(' ')[2];
  const [head, branch] = [header('oid'), header('head')];
  const status: Status = {
    head: head === '(initial)' ? undefined : head,
    branch: branch === undefined || branch === '(detached)' ? undefined : shown(branch),
    files: [],
    unmerged: [],
    repositories: [],
    hasIgnored: entries.some((entry) => entry.startsWith('!')),
  };
  for (const fields of entries.map((entry) => entry.split(' '))) {
    const [kind = '', state = ''] = fields;
    if (!(kind in FIELDS)) continue;
    const name = fields.slice(FIELDS[kind]).join(' ');
    if (name.endsWith('/')) status.repositories.push(name.slice(0, -1));
    else status.files.push({ name, state: kind === '?' ? '??' : state });
    if (kind === 'u') status.unmerged.push(name);
  }
  return status;
}

/** The files below these folders, as if no repository were nested there. An ignored folder is one entry. */
export async function filesBelow(
  git: Git,
  folders: string[],
): Promise<{ files: string[]; ignored: string[] }> {
  const found = { files: [] as string[], ignored: [] as string[] };
  for (let level = folders; level.length > 0;) {
    const names = level.flatMap((folder) =>
      fs
        .readdirSync(onDisk(git.cwd, folder), 'latin1')
        .flatMap((name) => (name === '.git' ? [] : [`${folder}/${name}`])),
    );
    if (names.length === 0) break;
    const input = joinEntries(names.map((name) => `./${name}`));
    const answer = await git.finish(['check-ignore', '--no-index', '-z', '--stdin'], {
      input,
      accepted: [0, 1],
    });
    const ignored = new Set(splitEntries(answer.stdout));
    level = [];
    for (const name of names) {
      const stat = statOf(git.cwd, name);
      if (ignored.has(`./${name}`)) found.ignored.push(name);
      else if (stat?.isDirectory()) level.push(name);
      else if (stat?.isFile() || stat?.isSymbolicLink()) found.files.push(name);
    }
  }
  return found;
}
