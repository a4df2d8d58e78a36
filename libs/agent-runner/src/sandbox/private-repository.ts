// In a sandbox, a worktree's git folder is a repository of its own, which borrows the user's objects and has
// none of the user's hooks or other branches. The runner never opens its files: it asks git, inside the sandbox,
// and takes objects out only as a pack that the user's repository verifies.
import fs from 'node:fs';
import path from 'node:path';
import { AppError, readTextIfExists } from '@quarterdeck/base';
import type { Command } from '../agents/command-line.js';
import { type Confinement, Git, isObjectId } from '../git/git.js';
import type { Repository } from '../git/repository.js';
import { Bubblewrap } from './bubblewrap.js';
import { withoutOutside } from './environment.js';
import { hidden, type Mount, readable, systemMounts } from './mounts.js';
import { contains, realPathOf } from './paths.js';
import { type PrivateRecord, privateFolderOf } from './private-records.js';
import { programMounts } from './programs.js';
import { showBranch } from './show-branch.js';
import { syncBranch } from './sync-branch.js';
import { takePack } from './take-pack.js';

/** A folder of objects, and those that it borrows from. */
function objectFoldersOf(folder: string, depth = 0): string[] {
  const lines = (depth < 5 && readTextIfExists(path.join(folder, 'info/alternates'))?.split('\n')) || [];
  const borrowed = lines.filter((line) => line && !line.startsWith('#'));
  return [folder, ...borrowed.flatMap((line) => objectFoldersOf(path.resolve(folder, line), depth + 1))];
}

export class PrivateRepository implements Confinement {
  private constructor(
    readonly record: PrivateRecord,
    readonly repository: Repository,
    private readonly bubblewrap: Bubblewrap,
    private readonly alsoReadable: Mount[] = [],
  ) {}

  static async open(record: PrivateRecord, repository: Repository): Promise<PrivateRepository> {
    return new PrivateRepository(record, repository, await Bubblewrap.on(repository.machine));
  }

  private get folder(): string {
    return privateFolderOf(this.repository.machine, this.record.checkout);
  }

  /** What a sandbox needs to work in the checkout. */
  get mounts(): Mount[] {
    const { checkout, admin } = this.record;
    const { root, gitFolder } = this.repository.place;
    const pointer = path.join(checkout, '.git');
    return [
      ...hidden([root, gitFolder]),
      ...objectFoldersOf(path.join(gitFolder, 'objects')).flatMap((folder) => readable(folder)),
      { kind: 'write', path: admin, from: this.folder },
      ...(fs.existsSync(checkout) ? [{ kind: 'write', path: checkout } as const] : []),
      ...(fs.existsSync(pointer) ? [{ kind: 'read', path: pointer } as const] : []),
    ];
  }

  wrap(command: Command, cwd: string, env: Record<string, string>): ReturnType<Confinement['wrap']> {
    const { record, repository } = this;
    const { machine } = repository;
    const around = {
      machine,
      searchPath: env.PATH,
      untrusted: [record.checkout],
      projects: [repository.place.root],
    };
    const mounts: Mount[] = [
      ...systemMounts(machine),
      ...programMounts([['git']], around),
      { kind: 'scratch', path: '/tmp' },
      ...this.mounts,
      ...this.alsoReadable,
    ];
    return {
      command: this.bubblewrap.wrap(command, mounts, cwd),
      env: { ...withoutOutside(env), TMPDIR: '/tmp' },
    };
  }

  alsoReading(files: string[]): Confinement {
    const mounts = files.flatMap((file) => readable(file));
    return new PrivateRepository(this.record, this.repository, this.bubblewrap, mounts);
  }

  onHost(file: string): string {
    const { admin, checkout } = this.record;
    const named = contains(admin, file) ? path.join(this.folder, path.relative(admin, file)) : file;
    const real = realPathOf(named);
    if (real && (contains(this.folder, real) || contains(checkout, real))) return real;
    throw new AppError('forbidden', `${file} leads out of the session's sandbox.`, {
      hint: 'Remove that link, then try again.',
    });
  }

  /** git inside the sandbox. It needs no worktree, which may have been deleted. */
  get git(): Git {
    const env = { ...this.repository.env, GIT_DIR: this.record.admin, GIT_WORK_TREE: '/tmp' };
    return new Git({ cwd: '/tmp', env, confinement: this });
  }

  /** Those of these objects that the user's repository lacks. */
  async missingOf(ids: string[]): Promise<string[]> {
    const asked = ids.filter(isObjectId);
    if (asked.length === 0) return [];
    const answers = await this.repository.git.bytes(['cat-file', '--batch-check'], `${asked.join('\n')}\n`);
    return answers.toString().match(/^\w+(?= missing$)/gm) ?? [];
  }

  /** Copies objects, with all that they hold, into the user's repository. */
  async bringOut(ids: string[]): Promise<void> {
    const missing = await this.missingOf(ids);
    if (missing.length > 0)
      await takePack(
        this.git,
        this.repository,
        [...missing, `^${this.record.head}`],
        path.dirname(this.folder),
      );
  }

  /** Lets the sandbox see one of the user's branches as it is now. */
  async show(branch: string): Promise<void> {
    const { record, repository } = this;
    const ownBranch = record.branch;
    if (!ownBranch || branch === ownBranch) return;
    const tip = await repository.tipOf(branch);
    if (tip) await showBranch(this.git, { branch, tip, ownBranch, root: repository.place.root });
  }

  /** Brings the sandbox's HEAD and the session's branch into agreement. */
  sync(): Promise<void> {
    return syncBranch(this);
  }
}
