import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { isRecord, messageOf } from '@quarterdeck/base';

const GIT_TIMEOUT_MS = 600_000;
const MAX_LISTED_FILES = 1000;

interface Checkout {
  folder: string;
  /** Undefined for a detached HEAD. */
  branch: string | undefined;
}

export const isCheckout = (folder: string): boolean => fs.existsSync(path.join(folder, '.git'));

/** A sorted list of files without repeats, cut to a length that a report can carry. */
export function fileList(names: string[]): string[] {
  const files = [...new Set(names)].filter(Boolean).sort();
  if (files.length <= MAX_LISTED_FILES) return files;
  return [...files.slice(0, MAX_LISTED_FILES), `(and ${files.length - MAX_LISTED_FILES} more)`];
}

export class Git {
  constructor(private readonly env: Record<string, string>) {}

  /** Returns what git printed. A failure's message is git's own. */
  async run(cwd: string, ...args: string[]): Promise<string> {
    try {
      const options = { cwd, env: this.env, timeout: GIT_TIMEOUT_MS, maxBuffer: 256 * 1024 * 1024 };
      return (await promisify(execFile)('git', args, options)).stdout.replace(/\n$/, '');
    } catch (error) {
      const said = isRecord(error) && typeof error.stderr === 'string' ? error.stderr.trim() : '';
      throw new Error(said || messageOf(error), { cause: error });
    }
  }

  /** The branch's commit, or an empty text if there is no such branch. */
  tipOf(cwd: string, branch: string): Promise<string> {
    return this.run(cwd, 'for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
  }

  /** The repository's main checkout and its worktrees, without those whose folder has gone. */
  async checkouts(cwd: string): Promise<Checkout[]> {
    const entries = (await this.run(cwd, 'worktree', 'list', '--porcelain')).split('\n\n');
    return entries.flatMap((entry) => {
      const folder = /^worktree (.+)$/m.exec(entry)?.[1];
      const branch = /^branch refs\/heads\/(.+)$/m.exec(entry)?.[1];
      return folder && isCheckout(folder) ? [{ folder, branch }] : [];
    });
  }
}
