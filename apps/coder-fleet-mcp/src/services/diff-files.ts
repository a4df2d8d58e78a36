import path from 'node:path';
import type { WorkingTree } from '@quarterdeck/coder-client';
import { parsePatch, type StructuredPatch } from 'diff';
import type { ChangedFile } from '../agent.js';

/** One file's part of a diff. Text that is not about a file has no `file`. */
interface Part {
  text: string;
  file?: ChangedFile;
}

function patchIn(text: string): StructuredPatch | undefined {
  try {
    return parsePatch(text)[0];
  } catch {
    // A git host may cut a large diff within a hunk. The header still names the file.
    const header = text.slice(0, text.indexOf('\n@@') + 1);
    return header ? patchIn(header) : undefined;
  }
}

function fileOf(text: string, folder: string): ChangedFile | undefined {
  const patch = patchIn(text);
  const [before, after] = [patch?.oldFileName, patch?.newFileName].map((name) =>
    name && name !== '/dev/null' ? folder + name.replace(/^[ab]\//, '') : undefined,
  );
  const name = after ?? before;
  if (!patch || !name) return undefined;
  const lines = text.slice(text.search(/\n@@|$/)).split('\n');
  const count = (mark: string): number | null =>
    patch.isBinary ? null : lines.filter((line) => line.startsWith(mark)).length;
  const sizes = { added: count('+'), removed: count('-') };
  if (patch.isCreate || !before) return { path: name, status: 'added', ...sizes };
  if (patch.isDelete || !after) return { path: name, status: 'deleted', ...sizes };
  if (patch.isRename) return { path: name, status: 'renamed', ...sizes, old_path: before };
  return { path: name, status: patch.isCopy ? 'added' : 'modified', ...sizes };
}

/** A line of content begins with a mark or a space, so it is never taken for a header. */
const partsOf = (diff: string, folder = ''): Part[] =>
  diff ? diff.split(/(?<=\n)(?=diff --git )/).map((text) => ({ text, file: fileOf(text, folder) })) : [];

const sum = (a: number | null, b: number | null): number | null => (a === null || b === null ? null : a + b);

/** One row for a file that has both pushed and uncommitted changes. */
function joined(pushed: ChangedFile, local: ChangedFile): ChangedFile {
  const isStillThere = local.status !== 'deleted';
  const status = pushed.status === 'deleted' ? 'modified' : pushed.status;
  return {
    ...pushed,
    status: isStillThere ? status : 'deleted',
    added: sum(pushed.added, local.added),
    removed: sum(pushed.removed, local.removed),
    uncommitted: true,
  };
}

/**
 * The pushed diff followed by the uncommitted ones, and their files. `within` narrows both to a file or folder.
 * Paths are relative to the repository of the pushed branch, and absolute in any other.
 */
export function combineDiffs(
  { diff: pushed = '', branch }: { diff?: string; branch?: string | null },
  trees: WorkingTree[],
  within = '',
): { diff: string; files: ChangedFile[]; notes: string[] } {
  const main = trees.find((tree) => branch && tree.branch === branch) ?? trees[0];
  const [folder, mainFolder] = [path.posix.normalize(`${within || '.'}/`), `${main?.repo_root}/`];
  const wanted = (folder.startsWith(mainFolder) ? folder.slice(mainFolder.length) : folder).replace(
    /^\.\/$|\/$/,
    '',
  );
  const isWanted = ({ file }: Part): boolean =>
    !wanted || [file?.path, file?.old_path].some((name) => name === wanted || name?.startsWith(`${wanted}/`));
  const pushedParts = partsOf(pushed).filter(isWanted);
  const files = new Map(pushedParts.flatMap(({ file }) => (file ? [[file.path, file] as const] : [])));
  let diff = pushedParts.map(({ text }) => text).join('');
  const notes: string[] = [];

  for (const { repo_root: root, unified_diff: local } of trees) {
    if (!local) continue;
    const all = partsOf(local, root === main?.repo_root ? '' : `${root}/`);
    if (!all.some(({ file }) => file)) {
      // Coder sends one sentence in its place. A cut within it could leave half a secret.
      notes.push(`${root} has uncommitted work that Coder does not show: ${local.split('\n', 1)[0]}`);
      continue;
    }
    const parts = all.filter(isWanted);
    if (parts.length === 0) continue;
    if (diff && !diff.endsWith('\n')) diff += '\n';
    diff += `# Uncommitted in ${root}\n${parts.map(({ text }) => text).join('')}`;
    for (const file of parts.flatMap(({ file }) => file ?? [])) {
      const earlier = files.get(file.path);
      files.set(file.path, earlier ? joined(earlier, file) : { ...file, uncommitted: true });
    }
  }
  return { diff, files: [...files.values()], notes };
}
