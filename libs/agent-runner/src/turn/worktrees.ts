import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { clip, isRecord, messageOf } from '@quarterdeck/base';
import type { Worktree } from '@quarterdeck/coordinator-protocol';

export interface OpenWorktree {
  /** The project folder's counterpart, which lies deeper when the project is part of a repository. */
  cwd: string;
  /** Tells what changed, and removes the worktree if nothing did. In doubt it stays. */
  close: (isInUse: (folder: string) => boolean) => Promise<Worktree>;
}

const GIT_TIMEOUT_MS = 600_000;
const MAX_LISTED_FILES = 1000;

/** A git worktree for each session that asks, always at the same path, as agents file their history by it. */
export class Worktrees {
  private queue: Promise<unknown> = Promise.resolve();
  private readonly lent = new Set<string>();

  constructor(
    private readonly root: string,
    private readonly env: Record<string, string>,
  ) {}

  async open(project: string, sessionId: string, earlier?: Worktree | null): Promise<OpenWorktree> {
    // A caller may choose the id, so it need not suit a folder or a branch.
    const name = /^ses_[0-9a-f]{12}$/.test(sessionId)
      ? sessionId
      : createHash('sha256').update(sessionId).digest('hex').slice(0, 16);
    const branch = `quarterdeck/${name}`;
    try {
      fs.mkdirSync(this.root, { recursive: true, mode: 0o700 });
      const folder = earlier?.path ?? path.join(fs.realpathSync(this.root), name);
      const prefix = await this.git(project, 'rev-parse', '--show-prefix');
      const base = await this.inTurn(() => this.create(project, folder, branch, earlier?.base));
      const cwd = path.resolve(folder, prefix);
      fs.mkdirSync(cwd, { recursive: true });
      const worktree = { path: folder, branch, base, changed_files: [], removed: false };
      return { cwd, close: (isInUse) => this.close(project, worktree, isInUse).catch(() => worktree) };
    } catch (error) {
      throw new Error(
        `No worktree of ${project} could be made: ${messageOf(error)}. It takes git and a repository with a commit; otherwise start without worktree.`,
        { cause: error },
      );
    }
  }

  /** Whether the folder is in a worktree. That one then stays, as a child may be queued or resumed for it. */
  lend(folder: string): boolean {
    if (!fs.existsSync(this.root)) return false;
    const root = fs.realpathSync(this.root);
    const [name] = path.relative(root, folder).split(path.sep);
    if (!name || name === '..') return false;
    this.lent.add(path.join(root, name));
    return true;
  }

  /** Gives the base commit. */
  private async create(project: string, folder: string, branch: string, base?: string): Promise<string> {
    const tip = await this.git(project, 'for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
    // A runner that was killed never reported the base.
    const start =
      base ??
      (await this.git(project, ...(tip ? ['merge-base', 'HEAD', tip] : ['rev-parse', '--verify', 'HEAD'])));
    if (!fs.existsSync(path.join(folder, '.git'))) {
      const target = tip ? [folder, branch] : ['-b', branch, folder, start];
      // --force takes over the entry of a folder that someone deleted by hand.
      await this.git(project, 'worktree', 'add', '--quiet', '--force', ...target);
    }
    return start;
  }

  private async close(
    project: string,
    worktree: Worktree,
    isInUse: (folder: string) => boolean,
  ): Promise<Worktree> {
    const { path: folder, branch, base } = worktree;
    const [committed, status, head, tip] = await Promise.all([
      this.git(folder, 'diff', '--name-only', '--no-renames', '-z', base, 'HEAD', '--'),
      this.git(folder, 'status', '--porcelain', '-z', '--no-renames', '-uall', '--ignored=matching'),
      this.git(folder, 'rev-parse', 'HEAD'),
      this.git(folder, 'for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`),
    ]);
    const uncommitted = status.split('\0').flatMap((line) => (line.startsWith('!!') ? [] : [line.slice(3)]));
    const files = [...new Set([...committed.split('\0'), ...uncommitted])].filter(Boolean).sort();
    if (files.length > MAX_LISTED_FILES)
      files.splice(MAX_LISTED_FILES, Infinity, `(and ${files.length - MAX_LISTED_FILES} more)`);
    // Ignored files, and commits that cancel out, are work too.
    if (status || head !== base || tip !== base || this.lent.has(folder) || isInUse(folder))
      return { ...worktree, changed_files: files };
    await this.inTurn(async () => {
      await this.git(project, 'worktree', 'remove', folder);
      await this.git(project, 'update-ref', '-d', `refs/heads/${branch}`, base).catch(() => undefined);
    });
    return { ...worktree, removed: true };
  }

  /** git trips over a worktree that another git has half made or half removed. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => undefined);
    return result;
  }

  private async git(cwd: string, ...args: string[]): Promise<string> {
    try {
      const options = { cwd, env: this.env, timeout: GIT_TIMEOUT_MS, maxBuffer: 256 * 1024 * 1024 };
      return (await promisify(execFile)('git', args, options)).stdout.replace(/\n$/, '');
    } catch (error) {
      const said = isRecord(error) && typeof error.stderr === 'string' ? error.stderr.trim() : '';
      throw new Error(clip(said || messageOf(error), 500), { cause: error });
    }
  }
}
