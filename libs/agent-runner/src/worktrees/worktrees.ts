import fs from 'node:fs';
import path from 'node:path';
import { AppError } from '@quarterdeck/base';
import type { JobSession } from '@quarterdeck/coordinator-protocol';
import type { Lock } from '@quarterdeck/database';
import { isCheckout, lockIn, placeOf, type ProjectPlace, Repository } from '../git/repository.js';
import type { Machine } from '../sandbox/machine.js';
import { isMasked, locateMasked } from './masked-records.js';
import { folderNameOf, worktreesIn } from './names.js';
import { pushHookOf } from './push-hook.js';
import { Records, WorktreeRecord } from './records.js';
import { SessionWorktree } from './session-worktree.js';
import { defaultBranchOf, startPointOf } from './start-point.js';

/** What the coordinator knows of a session. `project_dir` is absolute. */
export type KnownSession = Pick<JobSession, 'session_id' | 'project_dir' | 'worktree' | 'worktree_plan'>;

/** A git worktree for each session that asks, always at the same path, as agents file their history by it. */
export class Worktrees {
  readonly records: Records;
  private readonly keptForChildren = new Set<string>();

  constructor(readonly machine: Machine) {
    this.records = new Records(machine.home);
  }

  get home(): string {
    return this.machine.home;
  }

  get env(): Record<string, string> {
    return this.machine.env;
  }

  get root(): string {
    const root = worktreesIn(this.home);
    return fs.existsSync(root) ? fs.realpathSync(root) : root;
  }

  /** The worktree that a folder lies in, if it is one of ours. */
  containing(folder: string): string | undefined {
    const [name] = path.relative(this.root, folder).split(path.sep);
    return name && name !== '..' ? path.join(this.root, name) : undefined;
  }

  /** The sandboxed worktree that a folder lies in, if it does. */
  async sandboxedAround(folder: string): Promise<SessionWorktree | undefined> {
    const checkout = this.containing(folder);
    const record = checkout && this.records.readAt(checkout);
    return record && record.sandbox ? this.recorded({ session_id: record.session_id }) : undefined;
  }

  /** Where a project lies. git is not asked inside a sandboxed worktree, where an agent could mislead it. */
  async placeOf(folder: string): Promise<ProjectPlace> {
    const real = fs.realpathSync(folder);
    const around = await this.sandboxedAround(real);
    if (!around) return placeOf(this.env, folder);
    await (await around.privateRepository())?.sync();
    const { project, path: checkout } = around.record;
    const prefix = path.relative(checkout, real);
    return { ...project, checkout, prefix: prefix && `${prefix}/` };
  }

  /** Returns whether the folder is in a worktree. That one then stays, as a child may be queued or resumed in it. */
  keepForChild(folder: string): boolean {
    const worktree = this.containing(folder);
    if (worktree) this.keptForChildren.add(worktree);
    return worktree !== undefined;
  }

  isKeptForChild(worktree: string): boolean {
    return this.keptForChildren.has(worktree);
  }

  /** Held for a turn, and for whatever changes the worktree or its record. */
  lock(
    place: ProjectPlace,
    sessionId: string,
    wait: Parameters<typeof lockIn>[2],
  ): Promise<Lock | undefined> {
    return lockIn(place, `session ${sessionId}`, wait);
  }

  /** The worktree as its record has it. */
  async recorded({ session_id, worktree }: KnownSession): Promise<SessionWorktree | undefined> {
    const record = worktree && isMasked(worktree.path) ? undefined : this.records.read(session_id);
    if (!record) return undefined;
    if (!fs.existsSync(record.project.gitFolder))
      throw new AppError('not_found', `The repository ${record.project.root} is gone.`, {
        hint: `Put it back. The session's files are in ${record.path}.`,
        reason: 'repository_gone',
      });
    const repository = await Repository.open(record.project, this.machine, record.programs);
    return new SessionWorktree(record, repository, this.records);
  }

  /**
   * A worktree without a record, which is not yet saved: a new one, or one that an earlier version or a
   * runner with another home folder made.
   */
  async draft(
    session: KnownSession,
    project: ProjectPlace,
  ): Promise<{ worktree: SessionWorktree; notice?: string }> {
    const { session_id, worktree: stored, worktree_plan: plan } = session;
    // A repository inside a worktree is an agent's, and so are its settings.
    const trusted = this.containing(project.gitFolder) ? {} : undefined;
    const repository = await Repository.open(project, this.machine, trusted);
    const usual = path.join(this.root, folderNameOf(session_id));
    const [{ folder, notice }, ownBranch, start, pushHook] = await Promise.all([
      stored && isMasked(stored.path)
        ? locateMasked(repository, stored.path, usual)
        : { folder: stored?.path ?? usual, notice: undefined },
      plan?.branch ?? defaultBranchOf(repository, session_id),
      startPointOf(repository, project, (!stored && plan?.base) || undefined),
      pushHookOf(repository),
    ]);
    // The branch may exist without any report, if a runner was killed.
    const tip = !plan?.branch && (await repository.tipOf(ownBranch));
    const found = (tip && (await repository.git.ask('merge-base', start.base, tip))) || start.base;
    const record = WorktreeRecord.parse({
      session_id,
      project,
      path: folder,
      ownBranch,
      branch: stored && !isMasked(stored.branch) && !stored.removed ? stored.branch : ownBranch,
      base: stored && !isMasked(stored.base) ? stored.base : found,
      target: stored?.target ?? (stored && plan?.base ? undefined : start.target),
      isBaseOnTarget: start.isBaseOnTarget && !stored,
      programs: trusted ?? repository.guarded.programs,
      pushHook,
    });
    return { worktree: new SessionWorktree(record, repository, this.records), notice };
  }

  /** The worktree that a session has or had. Undefined if it never had one. */
  async find(session: KnownSession): Promise<SessionWorktree | undefined> {
    const recorded = await this.recorded(session);
    if (recorded) return recorded;
    const folder = session.worktree?.path ?? path.join(this.root, folderNameOf(session.session_id));
    if (!session.worktree && !isCheckout(folder)) return undefined;
    const { project_dir } = session;
    const isThere = project_dir && fs.existsSync(project_dir);
    const place = await placeOf(this.env, isThere ? project_dir : folder).catch((cause: unknown) => {
      throw new AppError('not_found', `The repository of ${project_dir ?? folder} is gone.`, {
        hint: `Put it back. The session's files are in ${folder}.`,
        reason: 'repository_gone',
        cause,
      });
    });
    return (await this.draft(session, isThere ? place : { ...place, checkout: place.root })).worktree;
  }
}
