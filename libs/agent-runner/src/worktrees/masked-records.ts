// Earlier versions masked secrets in a worktree's record before they stored it, and a resume then made a
// second checkout at the masked path. Sessions with such records are still in users' databases.
import fs from 'node:fs';
import path from 'node:path';
import { MASK, type Settings } from '@quarterdeck/base';
import type { Worktree } from '@quarterdeck/coordinator-protocol';
import { inheritedEnvironment } from '../agents/environment.js';
import { fileList } from '../git/file-names.js';
import { Git } from '../git/git.js';
import { guard } from '../git/guard.js';
import { isCheckout, type Repository } from '../git/repository.js';
import { branchOf, folderNameOf, worktreesIn } from './names.js';

export const isMasked = (text: string): boolean => text.includes(MASK);

/** Whether masking something in `text` could have given `masked`. */
function couldBeMaskedAs(masked: string, text: string): boolean {
  const [first = '', ...rest] = masked.split(MASK);
  const last = rest.pop();
  if (last === undefined) return masked === text;
  let matched = first.length;
  for (const part of rest) {
    const at = text.indexOf(part, matched + 1);
    if (at === -1) return false;
    matched = at + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && matched < text.length - last.length;
}

/**
 * A masked record with its true branch and, if the worktree belongs to this home folder, its true path and
 * files. It only reads. For a worktree elsewhere, the session's next turn reports the true path.
 */
export async function repairWorktreeRecord(
  stored: Worktree,
  sessionId: string,
  settings: Settings,
): Promise<Worktree> {
  const record = { ...stored, branch: branchOf(sessionId) };
  const root = worktreesIn(settings.home);
  if (!fs.existsSync(root)) return record;
  const folder = path.join(fs.realpathSync(root), folderNameOf(sessionId));
  if (!couldBeMaskedAs(stored.path, folder)) return record;
  if (!isCheckout(folder)) return stored.removed ? { ...record, path: folder } : record;

  // A resume may have deleted the branch, so the files are compared with the base and not with HEAD.
  const list = async (): Promise<string[]> => {
    const env = { ...inheritedEnvironment(settings), GIT_OPTIONAL_LOCKS: '0' };
    const { git } = await guard(new Git({ cwd: folder, env }), {}, folder);
    const diff = ['diff', '--name-only', '--no-renames', '--ignore-submodules=dirty', '-z'];
    return fileList([
      ...(await git.entries(...diff, '--end-of-options', stored.base, '--')),
      ...(await git.entries('ls-files', '--others', '--exclude-standard', '-z')),
    ]);
  };
  return {
    ...record,
    path: folder,
    changed_files: await list().catch(() => stored.changed_files),
    removed: false,
  };
}

/**
 * A masked path names no real folder, so git is asked for the checkouts that bear the session's name.
 * `notice` tells of work that the session has in another one.
 */
export async function locateMasked(
  repository: Repository,
  storedPath: string,
  usual: string,
): Promise<{ folder: string; notice?: string }> {
  const folders = (await repository.checkouts())
    .map(({ folder }) => folder)
    .filter((folder) => folder === storedPath || path.basename(folder) === path.basename(usual));
  const original = folders.find((folder) => !isMasked(folder));
  // An earlier version's resume made this one, and kept it only if the agent had worked in it.
  const second = folders.find(isMasked);
  if (!original || !second) return { folder: original ?? second ?? usual };
  const notice = `This session has more work in ${second}, a second checkout that an earlier version made. It is left as it is, and the session goes on in its first worktree.`;
  return { folder: original, notice };
}
