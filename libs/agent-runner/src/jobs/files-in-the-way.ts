// git alone would delete some of these without a word, such as a staged file in a folder that becomes a file.
import fs from 'node:fs';
import { onDisk, parentOf, statOf } from '../git/file-names.js';
import type { Git } from '../git/git.js';
import { statusOf } from '../git/status.js';

const ancestorsOf = (name: string): string[] =>
  parentOf(name) ? [parentOf(name), ...ancestorsOf(parentOf(name))] : [];

/** All that is below a folder, ignored or in a submodule or not. A nested repository is one entry. */
function everythingBelow(top: string, folder: string): string[] {
  const names = fs.readdirSync(onDisk(top, folder), 'latin1');
  if (names.includes('.git')) return [folder];
  return names
    .map((name) => `${folder}/${name}`)
    .flatMap((name) => (statOf(top, name)?.isDirectory() ? everythingBelow(top, name) : [name]));
}

/** Raw names of the files in a checkout, other than its committed ones, that these changes would write over or delete. */
export async function filesInTheWay(git: Git, changes: Map<string, string>): Promise<string[]> {
  const { files } = await statusOf(git.with({ env: { GIT_OPTIONAL_LOCKS: '0' } }), 'no');
  const isFolder = (name: string): boolean | undefined => statOf(git.cwd, name)?.isDirectory();
  const created = new Set(
    [...changes].flatMap(([name, letter]) => (letter === 'A' || letter === 'T' ? [name] : [])),
  );
  const neededFolders = new Set([...created].flatMap(ancestorsOf));
  const blocking = files
    // A submodule that is only behind loses nothing.
    .filter(({ name, state }) => !(state === '.M' && isFolder(name)))
    .map(({ name }) => name)
    .filter(
      (name) =>
        changes.has(name) ||
        neededFolders.has(name) ||
        ancestorsOf(name).some((folder) => created.has(folder)),
    );
  // On a file system that ignores case, a file that is renamed to another case seems to be there already.
  const deleted = new Set(
    [...changes].flatMap(([name, letter]) => (letter === 'D' ? [name.toLowerCase()] : [])),
  );
  for (const name of created) {
    // Through a link that is about to go, the name leads to somebody else's file.
    if (ancestorsOf(name).some((folder) => isFolder(folder) === false)) continue;
    if (isFolder(name))
      blocking.push(
        ...everythingBelow(git.cwd, name).filter((inside) => changes.get(inside) !== 'D' || isFolder(inside)),
      );
    else if (changes.get(name) === 'A' && isFolder(name) === false && !deleted.has(name.toLowerCase()))
      blocking.push(name);
  }
  blocking.push(...[...neededFolders].filter((folder) => !changes.has(folder) && isFolder(folder) === false));
  return [...new Set(blocking)].sort();
}
