import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { AppError, Deadline, makeFolder, pollUntil, readTextIfExists } from '@quarterdeck/base';
import { type Lock, tryLock } from '@quarterdeck/database';
import { requiredFilters } from '../sandbox/filters.js';
import type { Machine } from '../sandbox/machine.js';
import { readPrivateRecord, sandboxesIn } from '../sandbox/private-records.js';
import type { PrivateRepository } from '../sandbox/private-repository.js';
import { Git, GitError, splitEntries } from './git.js';
import { guard, type Guarded, type Programs } from './guard.js';
import { readRef } from './ref-files.js';

/** Where a repository is. */
interface RepositoryPlace {
  /** The one that all its worktrees share. */
  gitFolder: string;
  /** The user's main checkout, or `gitFolder` if none is known. */
  root: string;
}

/** Where a folder lies in a repository. */
export interface ProjectPlace extends RepositoryPlace {
  /** The top of the checkout that it is in, which may be a worktree. */
  checkout: string;
  /** From there to the folder, with a closing slash unless it is empty. */
  prefix: string;
}

export async function placeOf(env: Record<string, string>, folder: string): Promise<ProjectPlace> {
  const cwd = fs.realpathSync(folder);
  const asked = ['--git-common-dir', '--absolute-git-dir', '--show-prefix'];
  const [common = '', own, prefix = ''] = (await new Git({ cwd, env }).run('rev-parse', ...asked)).split(
    '\n',
  );
  const gitFolder = fs.realpathSync(path.resolve(cwd, common));
  const checkout = path.resolve(cwd, prefix.replace(/[^/]+/g, '..'));
  const elsewhere = own === gitFolder ? checkout : gitFolder;
  const root = path.basename(gitFolder) === '.git' ? path.dirname(gitFolder) : elsewhere;
  return { gitFolder, root, checkout, prefix };
}

export const isCheckout = (folder: string): boolean => fs.existsSync(path.join(folder, '.git'));

/** git's own folder for a worktree. It is found from the repository's side, as an agent can rewrite `.git`. */
export function adminFolderOf(gitFolder: string, worktree: string): string | undefined {
  const all = path.join(gitFolder, 'worktrees');
  const names = fs.existsSync(all) ? fs.readdirSync(all) : [];
  return [path.basename(worktree), ...names]
    .map((name) => path.join(all, name))
    .find((folder) => {
      const named = readTextIfExists(path.join(folder, 'gitdir'))?.replace(/\n$/, '');
      return named !== undefined && path.resolve(folder, named) === path.join(worktree, '.git');
    });
}

interface Checkout {
  folder: string;
  /** Undefined for a detached HEAD. */
  branch: string | undefined;
}

/** A repository's refs and objects, read without any worktree of an agent. */
export class Repository {
  private readonly gits = new Map<string, Git>();

  private constructor(
    readonly place: ProjectPlace,
    readonly machine: Machine,
    private readonly trusted: Programs,
    readonly guarded: Guarded,
  ) {}

  /** @param trusted Undefined trusts the present settings. */
  static async open(
    place: ProjectPlace,
    machine: Machine,
    trusted: Programs | undefined,
  ): Promise<Repository> {
    const git = new Git({ cwd: place.root, env: { ...machine.env, GIT_DIR: place.gitFolder } });
    const guarded = await guard(git, trusted, place.root);
    return new Repository(place, machine, trusted ?? guarded.programs, guarded);
  }

  get env(): Record<string, string> {
    return this.machine.env;
  }

  get git(): Git {
    return this.guarded.git;
  }

  /** The project's checkout, where the user's ignored files and submodules are. A child's may have been discarded. */
  get source(): string {
    const { checkout, root } = this.place;
    return fs.existsSync(checkout) && this.gitFolderOf(checkout) ? checkout : root;
  }

  gitFolderOf(checkout: string): string | undefined {
    const { root, gitFolder } = this.place;
    return checkout === root ? gitFolder : adminFolderOf(gitFolder, checkout);
  }

  /** git for one of its checkouts. */
  async gitIn(checkout: string): Promise<Git> {
    const GIT_DIR = this.gitFolderOf(checkout);
    if (!GIT_DIR) throw new Error(`${checkout} is no worktree of ${this.place.root} any more`);
    return this.gits.get(checkout) ?? (await this.guardAnew(checkout, GIT_DIR)).git;
  }

  /** Reads a checkout's settings again, as an agent may have changed them. */
  async guardAnew(checkout: string, GIT_DIR: string): Promise<Guarded> {
    const confinement = await this.privateOf(checkout);
    const git = new Git({
      cwd: checkout,
      env: { ...this.env, GIT_DIR, GIT_WORK_TREE: checkout },
      confinement,
    });
    const guarded = await guard(git, this.trusted, confinement ? checkout : this.place.root);
    if (confinement) guarded.git = guarded.git.with({ settings: requiredFilters(this.guarded.filters) });
    this.gits.set(checkout, guarded.git);
    return guarded;
  }

  /** The repository that a checkout has in its sandbox. Undefined if it is in none. */
  async privateOf(checkout: string): Promise<PrivateRepository | undefined> {
    const record = readPrivateRecord(this.machine, checkout);
    if (!record) return undefined;
    const { PrivateRepository } = await import('../sandbox/private-repository.js');
    return PrivateRepository.open(record, this);
  }

  /** From now on git runs in a sandbox in this checkout, which is at `head`. */
  async confine(checkout: string, head: string, branch?: string): Promise<void> {
    const { createPrivate } = await import('../sandbox/create-private.js');
    await createPrivate(this, this.machine, { checkout, head, branch });
    this.gits.delete(checkout);
  }

  /** If a sandboxed session works on this branch, brings the branch up to date with its commits. */
  async sync(branch: string): Promise<void> {
    if (!fs.existsSync(sandboxesIn(this.machine))) return;
    for (const checkout of await this.checkoutsOn(branch)) await (await this.privateOf(checkout))?.sync();
  }

  async tipOf(branch: string): Promise<string | undefined> {
    return this.commitAt(`refs/heads/${branch}`);
  }

  /** Takes the name as it is, where rev-parse would read `main~1` as a commit. */
  async commitAt(ref: string): Promise<string | undefined> {
    const known = readRef(this.place.gitFolder, ref);
    if (known) return known.commit;
    const lines = await this.git.lines('for-each-ref', '--format=%(objectname) %(refname)', ref);
    return lines.map((line) => line.split(' ')).find(([, name]) => name === ref)?.[0];
  }

  treeOf(commit: string): Promise<string> {
    return this.git.run('rev-parse', '--verify', `${commit}^{tree}`);
  }

  async isAncestor(older: string, newer: string): Promise<boolean> {
    return older === newer || (await this.git.ask('merge-base', '--is-ancestor', older, newer)) !== undefined;
  }

  /** The commits that `heads` reach and `others` do not, newest first. One that git has cleared away is passed over. */
  commitsOnlyIn(heads: string[], others: string[]): Promise<string[]> {
    return this.git.lines('rev-list', '--topo-order', '--ignore-missing', ...heads, '--not', ...others, '--');
  }

  /** Whether a branch at `older` can move to `newer` and keep its own line of history, which `git log --first-parent` shows. */
  async continues(older: string, newer: string): Promise<boolean> {
    const line = await this.git.lines('rev-list', '--first-parent', '--parents', newer, '--not', older, '--');
    return line.at(-1)?.split(' ')[1] === older;
  }

  /** Makes a commit that no ref keeps yet. */
  async commit(tree: string, parents: string[], message: string): Promise<string> {
    const args = ['commit-tree', '--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent]), tree];
    return (await this.git.bytes(args, `${message.replaceAll('\0', '')}\n`)).toString().trim();
  }

  /** Merges two commits without any checkout. `conflicts` are raw names. */
  async mergeTrees(
    ours: string,
    theirs: string,
  ): Promise<{ tree: string; isClean: boolean; conflicts: string[] }> {
    const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs];
    const { root, gitFolder, checkout } = this.place;
    // Attributes such as `merge=union` are read from a checkout's files, and a bare repository has none.
    const isBare = root === gitFolder && isCheckout(checkout);
    const git = isBare ? this.git.with({ cwd: checkout, env: { GIT_WORK_TREE: checkout } }) : this.git;
    const finished = await git.finish(args, { accepted: [0, 1, 128, 129] });
    const [tree, ...conflicts] = splitEntries(finished.stdout);
    // Status 1 is also that of a bad commit, but only a merge prints a tree.
    if (tree) return { tree, isClean: finished.status === 0, conflicts };
    if (!/usage:|unknown rev/.test(finished.stderr)) throw new GitError(args[0], finished);
    throw new AppError('not_configured', 'Merging needs git 2.38 or later.', {
      hint: "Upgrade git on the runner's machine.",
    });
  }

  /** The main checkout and the worktrees, without those whose folder has gone. */
  async checkouts(): Promise<Checkout[]> {
    const entries = (await this.git.run('worktree', 'list', '--porcelain')).split('\n\n');
    return entries.flatMap((entry, index) => {
      // For a repository whose git folder lies apart, git lists that folder as the main checkout.
      const folder = index === 0 ? this.place.root : /^worktree (.+)$/m.exec(entry)?.[1];
      const branch = /^branch refs\/heads\/(.+)$/m.exec(entry)?.[1];
      return folder && isCheckout(folder) ? [{ folder, branch }] : [];
    });
  }

  async checkoutsOn(branch: string): Promise<string[]> {
    return (await this.checkouts()).flatMap((checkout) =>
      checkout.branch === branch ? [checkout.folder] : [],
    );
  }
}

/**
 * Takes turns with every runner that uses the repository, whatever its home folder. Undefined if the time
 * runs out first.
 */
export async function lockIn(
  { gitFolder }: RepositoryPlace,
  subject: string,
  { signal, waitMs = Infinity }: { signal: AbortSignal; waitMs?: number },
): Promise<Lock | undefined> {
  const folder = path.join(gitFolder, 'quarterdeck-locks');
  makeFolder(folder);
  const file = path.join(folder, createHash('sha256').update(subject).digest('hex').slice(0, 24));
  const options = { deadline: Deadline.in(waitMs), signal, intervalMs: 10, maxIntervalMs: 100 };
  return (await pollUntil(() => tryLock(file), Boolean, options)).value;
}
