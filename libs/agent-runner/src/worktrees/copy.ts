import fs from 'node:fs';
import path from 'node:path';
import { onDisk, parentOf, shown, statOf } from '../git/file-names.js';
import type { Repository } from '../git/repository.js';
import { realPathOf } from '../sandbox/paths.js';
import type { Recipe } from './recipe.js';

/** Makes a file's folders. False if one of them is a link or a file, through which we would write elsewhere. */
function makeParents(top: string, name: string, made: Set<string>): boolean {
  const folder = parentOf(name);
  if (!folder || made.has(folder)) return true;
  if (!makeParents(top, folder, made)) return false;
  const found = statOf(top, folder);
  if (found && !found.isDirectory()) return false;
  if (!found) fs.mkdirSync(onDisk(top, folder));
  made.add(folder);
  return true;
}

/** A link that leaves the checkout would lead nowhere from the worktree, so it is made absolute. */
function linkTargetOf(from: string, name: string): string {
  const target = fs.readlinkSync(onDisk(from, name));
  const absolute = path.resolve(from, shown(parentOf(name)), target);
  return absolute.startsWith(from + path.sep) ? target : absolute;
}

/**
 * Copies a checkout's untracked files into a worktree, over nothing that is there.
 * `ignored` are the raw names of those that git ignores in the user's checkout.
 */
export async function copyFiles(
  repository: Repository,
  { patterns, prefix, isDefault }: Recipe['copy'],
  to: string,
): Promise<{ ignored: string[]; warnings: string[] }> {
  const result = { ignored: [] as string[], warnings: [] as string[] };
  if (patterns.length === 0) return result;
  const from = repository.source;
  const git = await repository.gitIn(from);
  const made = new Set<string>();
  const secrets = (await repository.privateOf(to)) ? repository.machine.secretFiles.map(realPathOf) : [];
  for (const pattern of patterns) {
    const whole = path.posix.join(prefix, pattern).replace(/\/$/, '');
    const specs = [`:(literal)${whole}`, `:(glob)${whole}`, `:(glob)${whole}/**`];
    const list = (...options: string[]): Promise<string[]> =>
      git.entries('ls-files', '-z', ...options, '--', ...specs);
    const [untracked, kept] = await Promise.all([list('--others'), list('--others', '--exclude-standard')]);
    if (untracked.length === 0 && !isDefault && (await list('--cached')).length === 0)
      result.warnings.push(
        `Nothing was copied for "${pattern}", as ${path.join(from, prefix)} has no such file.`,
      );
    const isUnignored = new Set(kept);
    for (const name of untracked) {
      const source = statOf(from, name);
      if (name.endsWith('/'))
        result.warnings.push(`${shown(name)} was not copied, as it is a repository of its own.`);
      if (
        secrets.length > 0 &&
        source?.isFile() &&
        secrets.includes(realPathOf(path.join(from, shown(name))) ?? '')
      ) {
        result.warnings.push(
          `${shown(name)} was not copied into the sandbox, as it holds Quarterdeck's own settings.`,
        );
        continue;
      }
      if (!(source?.isFile() || source?.isSymbolicLink()) || !makeParents(to, name, made) || statOf(to, name))
        continue;
      if (source.isSymbolicLink()) fs.symlinkSync(linkTargetOf(from, name), onDisk(to, name));
      else await fs.promises.copyFile(onDisk(from, name), onDisk(to, name), fs.constants.COPYFILE_FICLONE);
      if (!isUnignored.has(name)) result.ignored.push(name);
    }
  }
  return result;
}
