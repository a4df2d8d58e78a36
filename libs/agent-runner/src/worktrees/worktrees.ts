import fs from 'node:fs';
import path from 'node:path';
import { AppError, messageOf, toAppError } from '@quarterdeck/base';
import type { Worktree } from '@quarterdeck/coordinator-protocol';
import pLimit from 'p-limit';
import { fileList, Git, isCheckout } from './git.js';
import { isMasked } from './masked-records.js';
import { branchOf, folderNameOf } from './names.js';

export interface OpenWorktree {
  /** The project folder's counterpart, which lies deeper when the project is part of a repository. */
  cwd: string;
  /** Tells the user of work that the session has in another checkout. */
  notice?: string;
  /** Reports what changed, and removes the worktree if nothing did. In doubt it stays. */
  close: (isInUse: (folder: string) => boolean) => Promise<Worktree>;
}

/** A git worktree for each session that asks, always at the same path, as agents file their history by it. */
export class Worktrees {
  private readonly git: Git;
  /** git trips over a worktree that another git has half made or half removed. */
  private readonly oneAtATime = pLimit(1);
  private readonly keptForChildren = new Set<string>();

  constructor(
    private readonly root: string,
    env: Record<string, string>,
  ) {
    this.git = new Git(env);
  }

  /** @param stored The record of the session's last turn, if it had one. */
  async open(project: string, sessionId: string, stored?: Worktree | null): Promise<OpenWorktree> {
    const branch = branchOf(sessionId);
    let hint = 'It takes git and a repository with a commit; otherwise start without worktree.';
    try {
      const prefix = await this.git.run(project, 'rev-parse', '--show-prefix');
      const base = stored && !isMasked(stored.base) ? stored.base : await this.findBase(project, branch);
      hint = `Remove that cause, then try again. The repository and ${this.root} must be writable, with space on their disks.`;
      fs.mkdirSync(this.root, { recursive: true, mode: 0o700 });
      const { folder, notice } = await this.oneAtATime(async () => {
        const place = await this.locate(project, sessionId, stored?.path);
        await this.checkOut(project, place.folder, branch, base);
        return place;
      });
      const cwd = path.resolve(folder, prefix);
      fs.mkdirSync(cwd, { recursive: true });
      const worktree = { path: folder, branch, base, changed_files: [], removed: false };
      return {
        cwd,
        notice,
        close: (isInUse) => this.close(project, worktree, isInUse).catch(() => worktree),
      };
    } catch (error) {
      const diskFault = toAppError(error);
      const cause = messageOf(diskFault ?? error).replace(/\.$/, '');
      throw new AppError('not_configured', `No worktree of ${project} could be made: ${cause}.`, {
        hint: diskFault?.hint ?? hint,
        cause: error,
      });
    }
  }

  /** Returns whether the folder is in a worktree. That one then stays, as a child may be queued or resumed in it. */
  keepForChild(folder: string): boolean {
    if (!fs.existsSync(this.root)) return false;
    const root = fs.realpathSync(this.root);
    const [name] = path.relative(root, folder).split(path.sep);
    if (!name || name === '..') return false;
    this.keptForChildren.add(path.join(root, name));
    return true;
  }

  /** The branch may exist without a record: a runner that was killed never reported one. */
  private async findBase(project: string, branch: string): Promise<string> {
    const tip = await this.git.tipOf(project, branch);
    return this.git.run(project, ...(tip ? ['merge-base', 'HEAD', tip] : ['rev-parse', '--verify', 'HEAD']));
  }

  /** A masked path names no real folder, so git is asked for the checkouts that bear the session's name. */
  private async locate(
    project: string,
    sessionId: string,
    storedPath?: string,
  ): Promise<{ folder: string; notice?: string }> {
    const usual = path.join(fs.realpathSync(this.root), folderNameOf(sessionId));
    if (storedPath === undefined || !isMasked(storedPath)) return { folder: storedPath ?? usual };
    const folders = (await this.git.checkouts(project))
      .map(({ folder }) => folder)
      .filter((folder) => folder === storedPath || path.basename(folder) === path.basename(usual));
    const original = folders.find((folder) => !isMasked(folder));
    // An earlier version's resume made this one, and kept it only if the agent had worked in it.
    const second = folders.find(isMasked);
    if (!original || !second) return { folder: original ?? second ?? usual };
    const notice = `This session has more work in ${second}, a second checkout that an earlier version made. It is left as it is, and the session goes on in its first worktree.`;
    return { folder: original, notice };
  }

  private async checkOut(project: string, folder: string, branch: string, base: string): Promise<void> {
    const tip = await this.git.tipOf(project, branch);
    if (!isCheckout(folder)) {
      // --force takes over the entry of a folder that someone deleted by hand.
      const target = tip ? [folder, branch] : ['-b', branch, folder, base];
      await this.git.run(project, 'worktree', 'add', '--quiet', '--force', ...target);
    } else if (!tip && (await this.isCheckedOut(project, branch))) {
      // An earlier version's resume deleted the branch under this worktree, and only when it stood at the base.
      await this.git.run(project, 'branch', '--no-track', branch, base);
    }
  }

  private async isCheckedOut(project: string, branch: string): Promise<boolean> {
    return (await this.git.checkouts(project)).some((checkout) => checkout.branch === branch);
  }

  private async close(
    project: string,
    worktree: Worktree,
    isInUse: (folder: string) => boolean,
  ): Promise<Worktree> {
    const { path: folder, branch, base } = worktree;
    const [committed, status, head, tip] = await Promise.all([
      this.git.run(folder, 'diff', '--name-only', '--no-renames', '-z', base, 'HEAD', '--'),
      this.git.run(folder, 'status', '--porcelain', '-z', '--no-renames', '-uall', '--ignored=matching'),
      this.git.run(folder, 'rev-parse', 'HEAD'),
      this.git.tipOf(folder, branch),
    ]);
    const uncommitted = status.split('\0').flatMap((line) => (line.startsWith('!!') ? [] : [line.slice(3)]));
    // Ignored files, and commits that cancel out, are work too.
    if (status || head !== base || tip !== base || this.keptForChildren.has(folder) || isInUse(folder))
      return { ...worktree, changed_files: fileList([...committed.split('\0'), ...uncommitted]) };
    await this.oneAtATime(async () => {
      await this.git.run(project, 'worktree', 'remove', folder);
      await this.deleteBranchIfUnused(project, branch, base).catch(() => undefined);
    });
    return { ...worktree, removed: true };
  }

  /** The branch stays if another checkout is on it, or if nothing else keeps its commit. */
  private async deleteBranchIfUnused(project: string, branch: string, base: string): Promise<void> {
    const ref = `refs/heads/${branch}`;
    if (await this.isCheckedOut(project, branch)) return;
    if (await this.git.run(project, 'rev-list', '-1', base, '--not', `--exclude=${ref}`, '--all', '--'))
      return;
    // With the commit named, git refuses if the branch has moved meanwhile.
    await this.git.run(project, 'update-ref', '-d', ref, base);
  }
}
