import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isAppError, type Logger } from '@quarterdeck/base';
import type { CoordinatorApi } from '../coordinator/api.js';
import { hasStatus, isOutage } from '../coordinator/retry.js';
import { Git } from '../git/git.js';
import { hasNewCommits, outsideMergeOf } from './outside-merge.js';
import type { WorktreeRecord } from './records.js';
import type { Worktrees } from './worktrees.js';

/** A branch of a repository that sessions are headed for. */
interface Target {
  project: WorktreeRecord['project'];
  branch: string;
  records: WorktreeRecord[];
  /** The stamp of its ref when `contained` was read. */
  stamp?: string;
  /** The branches that are in its history, with their tips. */
  contained: Map<string, string>;
  /** Those of its sessions that have yet to be looked at. */
  due: Set<WorktreeRecord>;
}

/** Changes when the file is replaced, which is how git writes a ref, or when a folder's file is. */
function stampOf(file: string): string {
  try {
    const { ino, size, mtimeMs } = fs.statSync(file);
    return `${ino}:${size}:${mtimeMs}`;
  } catch {
    return 'missing';
  }
}

/** Tells the coordinator of work that was merged without us. While no target moves, a round starts no process. */
export class MergeWatch {
  private targets = new Map<string, Target>();
  private recordsStamp: string | undefined;
  /** For a session, a tip of its branch that needs no second look. */
  private readonly passedOver = new Map<string, string>();

  constructor(
    private readonly worktrees: Worktrees,
    private readonly api: CoordinatorApi,
    private readonly logger: Logger,
  ) {}

  async round(signal: AbortSignal): Promise<void> {
    this.readRecords();
    for (const target of this.targets.values()) {
      await this.readRefs(target, signal);
      for (const record of target.due) {
        signal.throwIfAborted();
        const head = target.contained.get(record.branch);
        const known = [record.base, record.merged?.head, this.passedOver.get(record.session_id)];
        if (!head || known.includes(head) || (await this.lookAt(record, head, signal)))
          target.due.delete(record);
      }
    }
  }

  private readRecords(): void {
    const { records } = this.worktrees;
    const stamp = stampOf(records.folder);
    if (stamp === this.recordsStamp) return;
    const targets = new Map<string, Target>();
    for (const record of records.all()) {
      const { project } = record;
      const branch = record.into ?? record.target;
      if (!branch || branch === record.branch) continue;
      const key = `${project.gitFolder}\0${branch}`;
      const target: Target = targets.get(key) ?? {
        contained: new Map(),
        ...this.targets.get(key),
        project,
        branch,
        records: [],
        due: new Set(),
      };
      target.records.push(record);
      target.due.add(record);
      targets.set(key, target);
    }
    [this.targets, this.recordsStamp] = [targets, stamp];
  }

  private async readRefs(target: Target, signal: AbortSignal): Promise<void> {
    const { root, gitFolder } = target.project;
    const ref = `refs/heads/${target.branch}`;
    const files = [ref, 'packed-refs', 'reftable/tables.list'];
    const stamp = files.map((file) => stampOf(path.join(gitFolder, file))).join();
    if (stamp === target.stamp) return;
    const git = new Git({ cwd: root, env: { ...this.worktrees.env, GIT_DIR: gitFolder }, signal });
    const lines = await git
      .lines('for-each-ref', `--merged=${ref}`, '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads')
      // The branch or the repository is gone.
      .catch(() => []);
    target.contained = new Map(lines.map((line) => line.split(' ') as [string, string]));
    target.due = new Set(target.records);
    target.stamp = stamp;
  }

  /** False if the session is at work, and so needs another look. */
  private async lookAt({ session_id }: WorktreeRecord, head: string, signal: AbortSignal): Promise<boolean> {
    const { api, worktrees } = this;
    try {
      const run_id = await api.restingAfter(session_id, signal);
      if (!run_id) return false;
      const worktree = await worktrees.recorded({ session_id });
      if (!worktree) return true;
      if (!(await hasNewCommits(worktree, head))) {
        this.passedOver.set(session_id, head);
        return true;
      }
      const merged = await outsideMergeOf(worktree, head);
      if (!merged) return true;
      const news = { run_id, path: worktree.record.path, commit: merged.commit };
      await api.post(`/runner/sessions/${encodeURIComponent(session_id)}/merged`, news, signal);
      // A turn that has begun since keeps its record. The next look makes up for it.
      if (isDeepStrictEqual(worktrees.records.read(session_id), worktree.record)) worktree.noteMerged(merged);
    } catch (error) {
      if (signal.aborted || isOutage(error) || isAppError(error, 'authentication')) throw error;
      if (hasStatus(error, 409)) return false;
      if (hasStatus(error, 404)) this.passedOver.set(session_id, head);
      else this.logger.warn('It could not be told whether a session is merged', { session_id, error });
    }
    return true;
  }
}
