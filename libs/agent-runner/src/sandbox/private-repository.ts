// In a sandbox, a worktree's git folder is a repository of its own, which borrows the user's objects and has
// none of the user's hooks or other branches. The runner never opens its files: it asks git, inside the sandbox,
// and takes objects out only as a pack that the user's repository verifies.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { AppError, readTextIfExists, writeFileAtomically } from '@quarterdeck/base';
import type { Command } from '../agents/command-line.js';
import { type Confinement, Git } from '../git/git.js';
import { lockIn, type Repository } from '../git/repository.js';
import { Bubblewrap } from './bubblewrap.js';
import { withoutOutside } from './environment.js';
import type { Machine } from './machine.js';
import { hidden, type Mount, readable, systemMounts } from './mounts.js';
import { followCommit, passOverSubmodules } from './outside-index.js';
import { contains, realPathOf } from './paths.js';
import { type PrivateRecord, privateFolderOf, readPrivateRecord, recordFileOf } from './private-records.js';
import { programMounts } from './programs.js';
import { showBranch } from './show-branch.js';
import { takePack } from './take-pack.js';
import { indexOf, objectsOf, positionOf, writeIndex, writeMarks } from './unfinished.js';

const OBJECT_ID = /^[0-9a-f]{40,64}$/;
const NEVER = new AbortController().signal;

/** A folder of objects, and those that it borrows from. */
function objectFoldersOf(folder: string, depth = 0): string[] {
  const lines = (depth < 5 && readTextIfExists(path.join(folder, 'info/alternates'))?.split('\n')) || [];
  const borrowed = lines.filter((line) => line && !line.startsWith('#'));
  return [folder, ...borrowed.flatMap((line) => objectFoldersOf(path.resolve(folder, line), depth + 1))];
}

export class PrivateRepository implements Confinement {
  private constructor(
    private readonly record: PrivateRecord,
    private readonly repository: Repository,
    private readonly machine: Machine,
    private readonly bubblewrap: Bubblewrap,
    private readonly alsoReadable: Mount[] = [],
  ) {}

  static async open(
    record: PrivateRecord,
    repository: Repository,
    machine: Machine,
  ): Promise<PrivateRepository> {
    return new PrivateRepository(record, repository, machine, await Bubblewrap.on(machine));
  }

  private get folder(): string {
    return privateFolderOf(this.machine, this.record.checkout);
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
    const { machine, record, repository } = this;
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
    return new PrivateRepository(this.record, this.repository, this.machine, this.bubblewrap, mounts);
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

  /** It needs no worktree, which may have been deleted. */
  private get git(): Git {
    const env = { ...this.repository.env, GIT_DIR: this.record.admin, GIT_WORK_TREE: '/tmp' };
    return new Git({ cwd: '/tmp', env, confinement: this });
  }

  /** The user's git in the worktree, for calls that read none of its files. Undefined if git has forgotten it. */
  private get outside(): Git | undefined {
    const { record, repository } = this;
    if (repository.gitFolderOf(record.checkout) !== record.admin) return undefined;
    return repository.git.with({ env: { GIT_DIR: record.admin } });
  }

  /** Those of these objects that the user's repository lacks. */
  private async missingOf(ids: string[]): Promise<string[]> {
    const asked = ids.filter((id) => OBJECT_ID.test(id));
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

  /** The commits of its refs, stash and reflog that none of the user's branches but the session's has. */
  async ownCommits(): Promise<string[]> {
    const { git } = this;
    const logs = await Promise.all(['logs/HEAD', 'logs/refs/stash'].map((name) => git.readOwnFile(name)));
    const logged = logs.flatMap((log) => log?.match(/(?<=^\w+ )(?!0+ )[0-9a-f]{40,64}(?= )/gm) ?? []);
    const args = ['rev-list', '--no-walk', '--ignore-missing', '--all', '--stdin'];
    const listed = await git.bytes(args, logged.map((commit) => `${commit}\n`).join(''));
    return this.unshared(listed.toString().split('\n'));
  }

  /** The names of its branches and its stash, where they hold such commits that `head` lacks. */
  async refsAheadOf(head: string): Promise<string[]> {
    const format = '--format=%(objectname) %(refname:short)';
    const lines = await this.git.lines(
      'for-each-ref',
      format,
      `--no-merged=${head}`,
      'refs/heads',
      'refs/stash',
    );
    const refs = lines.map((line) => line.split(' '));
    const own = await this.unshared(refs.map(([commit = '']) => commit));
    return refs.flatMap(([commit = '', name = '']) => (own.includes(commit) ? name : []));
  }

  private async unshared(candidates: string[]): Promise<string[]> {
    const commits = candidates.filter((commit) => OBJECT_ID.test(commit));
    if (commits.length === 0) return [];
    const missing = await this.missingOf(commits);
    const known = commits.filter((commit) => !missing.includes(commit));
    const others = [`--exclude=${this.record.branch}`, '--branches'];
    const args = ['rev-list', '--stdin', '--not', ...others, '--'];
    const unkept = (
      await this.repository.git.bytes(args, known.map((commit) => `${commit}\n`).join(''))
    ).toString();
    return commits.filter((commit) => missing.includes(commit) || unkept.includes(commit));
  }

  /**
   * Moves the session's branch to the sandbox's HEAD, or HEAD to the branch if only that has moved. An
   * unfinished merge is passed on likewise.
   */
  async sync(): Promise<void> {
    const { machine, record, repository } = this;
    const { branch, checkout } = record;
    if (!branch) return;
    const lock = await lockIn(repository.place, `sandbox ${checkout}`, { signal: NEVER });
    try {
      Object.assign(record, { unfinished: undefined }, readPrivateRecord(machine, checkout));
      const { outside } = this;
      const [tip, inner, outer] = await Promise.all([
        repository.tipOf(branch),
        positionOf(this.git),
        outside && positionOf(outside),
      ]);
      const head = inner.head ?? record.head;
      if (head !== record.head) this.save({ head: await this.publish(branch, head, tip) });
      else if (tip && tip !== head) this.save({ head: await this.takeIn(tip) });
      if (outside && outer) await this.syncUnfinished(outside, inner.marks, outer.marks);
    } finally {
      lock?.release();
    }
  }

  private save(changes: Partial<PrivateRecord>): void {
    const { machine, record } = this;
    writeFileAtomically(
      recordFileOf(machine, record.checkout),
      JSON.stringify(Object.assign(record, changes)),
    );
  }

  /** Copies the marks and the index from the side that has changed them. If both have, the sandbox's count. */
  private async syncUnfinished(outside: Git, inner: string, outer: string): Promise<void> {
    const { head, unfinished } = this.record;
    const agreed = unfinished?.marks ?? '';
    if (!agreed && !inner && !outer) return;
    const isFromOutside = inner === agreed && outer !== agreed;
    const [from, to, marks] = isFromOutside ? [outside, this.git, outer] : [this.git, outside, inner];
    const entries = await indexOf(from);
    const hash = createHash('sha256')
      .update([head, ...entries].join('\0'))
      .digest('hex');
    // What a person has staged meanwhile stays.
    if (inner === outer && hash === unfinished?.hash && marks === agreed) return;
    if (!isFromOutside) await this.bringOut(objectsOf(marks, entries));
    await writeIndex(to, entries);
    await passOverSubmodules(outside);
    if (inner !== outer) await writeMarks(to, marks);
    this.save({ unfinished: marks ? { marks, hash } : undefined });
  }

  /** Somebody has committed in the worktree from outside, so its files are right already. */
  private async takeIn(tip: string): Promise<string> {
    await this.git.run('read-tree', '--reset', tip);
    await this.git.run('update-ref', 'HEAD', tip);
    return tip;
  }

  private async publish(branch: string, head: string, tip: string | undefined): Promise<string> {
    const { record, repository } = this;
    await this.bringOut([head]);
    // Both have moved, and what was committed from outside must not be lost.
    if (tip && tip !== record.head && !(await repository.isAncestor(tip, head)))
      await repository.git.run('update-ref', `refs/heads/${branch}-${tip.slice(0, 8)}`, tip);
    await repository.git.run('update-ref', '-m', 'sandbox', `refs/heads/${branch}`, head, tip ?? '');
    const { outside } = this;
    if (outside) await followCommit(outside, tip ?? record.head, head);
    return head;
  }
}
