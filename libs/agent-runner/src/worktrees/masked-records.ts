// Earlier versions masked secrets in a worktree's record before they stored it, and a resume then made a
// second checkout at the masked path. Sessions with such records are still in users' databases.
import fs from 'node:fs';
import path from 'node:path';
import { MASK, type Settings } from '@quarterdeck/base';
import type { Worktree } from '@quarterdeck/coordinator-protocol';
import { inheritedEnvironment } from '../agents/environment.js';
import { fileList, Git, isCheckout } from './git.js';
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
  const git = new Git(inheritedEnvironment(settings));
  const list = (...args: string[]): Promise<string> =>
    git.run(folder, '--no-optional-locks', '-c', 'core.fsmonitor=false', ...args);
  const changed_files = await Promise.all([
    list('diff', '--name-only', '--no-renames', '-z', '--end-of-options', stored.base, '--'),
    list('ls-files', '--others', '--exclude-standard', '-z'),
  ]).then(
    (lists) => fileList(lists.join('').split('\0')),
    () => stored.changed_files,
  );
  return { ...record, path: folder, changed_files, removed: false };
}
