import fs from 'node:fs';
import path from 'node:path';
import { signatureOf } from '../git/file-names.js';
import type { Git } from '../git/git.js';
import type { Repository } from '../git/repository.js';
import { type Snapshot, takeSnapshot } from '../git/snapshot.js';
import { makeFolderInside } from '../sandbox/paths.js';
import { privateFolderOf } from '../sandbox/private-records.js';
import type { PrivateRepository } from '../sandbox/private-repository.js';
import { isMergeUndone, withShared } from './history.js';
import type { Records, WorktreeRecord } from './records.js';

/** A session's work as it is now, committed or not. */
export interface Work extends Snapshot {
  head: string;
}

/** One session's worktree, or its branch alone if the folder has gone. */
export class SessionWorktree {
  constructor(
    readonly record: WorktreeRecord,
    readonly repository: Repository,
    private readonly records: Records,
  ) {}

  /** The project folder's counterpart, which lies deeper when the project is part of a repository. */
  get cwd(): string {
    return path.resolve(this.record.path, this.record.project.prefix);
  }

  /** git's own folder for it. Undefined unless there is a whole checkout. */
  get gitFolder(): string | undefined {
    const { path: folder, isBeingMade } = this.record;
    return !isBeingMade && fs.existsSync(folder) ? this.repository.gitFolderOf(folder) : undefined;
  }

  get isRebasing(): boolean {
    const { record, repository } = this;
    const { gitFolder } = this;
    if (!gitFolder) return false;
    const folders = [
      gitFolder,
      ...(record.sandbox ? [privateFolderOf(repository.machine, record.path)] : []),
    ];
    const marks = ['rebase-merge', 'rebase-apply', 'BISECT_LOG'];
    return folders.some((folder) => marks.some((name) => fs.existsSync(path.join(folder, name))));
  }

  async git(): Promise<Git> {
    await this.privateRepository();
    return this.repository.gitIn(this.record.path);
  }

  /** Undefined without a sandbox. One that is missing is made, so that git never runs there unconfined. */
  async privateRepository(): Promise<PrivateRepository | undefined> {
    const { record, repository } = this;
    if (!record.sandbox) return undefined;
    const found = await repository.privateOf(record.path);
    if (found || !this.gitFolder) return found;
    await repository.confine(
      record.path,
      (await repository.tipOf(record.ownBranch)) ?? record.base,
      record.ownBranch,
    );
    return repository.privateOf(record.path);
  }

  /** Makes what git has written in a sandbox known to the user's repository. */
  async bringOut(...ids: string[]): Promise<void> {
    await (await this.privateRepository())?.bringOut(ids);
  }

  /** Makes the folder that the agent works in. */
  makeCwd(): void {
    if (this.record.sandbox) makeFolderInside(this.record.path, this.cwd);
    else fs.mkdirSync(this.cwd, { recursive: true });
  }

  /** Call it after an agent's code has run. Gives the settings that name programs and have changed. */
  async rereadSettings(): Promise<string[]> {
    const { gitFolder, record, repository } = this;
    if (!gitFolder) return [];
    const isPrivate = (await this.privateRepository()) !== undefined;
    const { changed } = await repository.guardAnew(record.path, gitFolder);
    // The settings of a private repository reach nobody else.
    return isPrivate ? [] : changed;
  }

  save(changes: Partial<WorktreeRecord> = {}): void {
    this.records.write(Object.assign(this.record, changes));
  }

  reread(): SessionWorktree {
    const stored = this.records.read(this.record.session_id);
    return stored?.path === this.record.path
      ? new SessionWorktree(stored, this.repository, this.records)
      : this;
  }

  forget(): void {
    this.records.remove(this.record.session_id);
  }

  /** Whether a changed file was copied, or made by set-up or a check and neither edited nor staged since. */
  isOursFilter(): (name: string, state: string) => boolean {
    const [copied, byproducts] = [new Map(this.record.copied), new Map(this.record.byproducts)];
    return (name, state) =>
      (copied.has(name) && /[?A]/.test(state)) ||
      (/^[.?]/.test(state) &&
        byproducts.has(name) &&
        byproducts.get(name) === signatureOf(this.record.path, name));
  }

  /**
   * Undefined if neither the worktree nor its branch is left.
   * @param isShared An agent may be using git there, so not even the index is locked.
   */
  async read({ isShared = false } = {}): Promise<Work | undefined> {
    const { record, repository } = this;
    if (await isMergeUndone(this)) this.forgetMerge();
    await (await this.privateRepository())?.sync();
    if (!this.gitFolder) return this.readBranch();
    const git = (await this.git()).with(isShared ? { env: { GIT_OPTIONAL_LOCKS: '0' } } : {});
    const snapshot = await takeSnapshot(git, {
      env: repository.env,
      base: record.base,
      omits: this.isOursFilter(),
    });
    if (record.sandbox) {
      await this.bringOut(snapshot.tree, ...snapshot.parents);
      // Whatever the agent calls its branch in there, ours follows it.
      snapshot.status.branch = record.ownBranch;
    }
    // A branch without a commit, as after `git checkout --orphan`, continues from the base.
    const head = snapshot.status.head ?? record.base;
    return { ...snapshot, head, parents: snapshot.parents.length > 0 ? snapshot.parents : [head] };
  }

  /** Its next turn then begins by taking in the branch. */
  noteMerged(merged: NonNullable<WorktreeRecord['merged']>): void {
    const shared = withShared(this.record.shared, merged.branch, merged.head);
    this.save({ merged, shared, into: merged.branch, isBehind: true });
  }

  /** What it merged is its own work again. */
  private forgetMerge(): void {
    const { record } = this;
    record.shared = record.shared.filter(({ commit }) => commit !== record.merged?.head);
    record.merged = undefined;
  }

  private async readBranch(): Promise<Work | undefined> {
    const { record, repository } = this;
    for (const branch of new Set([record.branch, record.ownBranch])) {
      const head = await repository.tipOf(branch);
      if (!head) continue;
      const tree = await repository.treeOf(head);
      const status = { head, branch, files: [], unmerged: [], repositories: [], hasIgnored: false };
      return {
        status,
        head,
        parents: [head],
        tree,
        content: tree,
        needsCommit: false,
        submodules: [],
        omitted: [],
      };
    }
    return undefined;
  }

  /** A commit of all the work. If it has to be made, no ref keeps it yet. */
  async commit({ needsCommit, tree, parents, head }: Work, message: string): Promise<string> {
    return needsCommit ? this.repository.commit(tree, parents, message) : head;
  }

  /** The branch that it is headed for, if that exists. */
  async target(): Promise<{ branch: string; tip: string } | undefined> {
    const branch = this.record.into ?? this.record.target;
    const tip = branch && (await this.repository.tipOf(branch));
    return branch && tip ? { branch, tip } : undefined;
  }
}
