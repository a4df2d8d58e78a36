import fs from 'node:fs';
import path from 'node:path';
import { makeFolder, parseJson, readTextIfExists, writeFileAtomically } from '@quarterdeck/base';
import { CheckResult } from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';
import { folderNameOf } from './names.js';

/** Raw names of files, each with the signature that it had. */
const Signatures = z.array(z.tuple([z.string(), z.string()])).default([]);

/** What a runner knows of a worktree. It outlasts a kill of the runner, and the session's deletion. */
export const WorktreeRecord = z.object({
  session_id: z.string(),
  project: z.object({ gitFolder: z.string(), root: z.string(), checkout: z.string(), prefix: z.string() }),
  path: z.string(),
  /** The branch that we made, and the only one that we delete. */
  ownBranch: z.string(),
  /** Where the agent last was. */
  branch: z.string(),
  base: z.string(),
  target: z.string().optional(),
  /** False if the target need not contain the base, as when that is `origin/main`. */
  isBaseOnTarget: z.boolean().default(true),
  /** Set while git makes the checkout, so that one which was left half made is not taken for work. */
  isBeingMade: z.boolean().default(false),
  /** No agent has been in it, so all that is there is ours. */
  isUnused: z.boolean().default(false),
  /** The settings that run programs and the pre-push hook, as they were before any agent came. */
  programs: z.record(z.string(), z.string()),
  pushHook: z.string().optional(),
  /** Commands that the policy of the agent who chose them has allowed. */
  approved: z.array(z.string()).default([]),
  mayCopy: z.boolean().default(false),
  /** The copy and set-up that last succeeded on the present base. */
  preparedWith: z.string().optional(),
  /** Ignored files that were copied. They may be secrets, and never enter a commit. */
  copied: Signatures,
  /** Files that set-up or a check made and git does not ignore. They are no work while they stay unchanged. */
  byproducts: Signatures,
  /** From when to when our own commands ran. Ignored files of those times can be made again. */
  commandTimes: z.array(z.tuple([z.number(), z.number()])).default([]),
  check: CheckResult.optional(),
  /** The branch of the last merge or attempt, and whether the next turn should begin by merging it. */
  into: z.string().optional(),
  isBehind: z.boolean().default(false),
  merged: z
    .object({
      branch: z.string(),
      commit: z.string(),
      head: z.string(),
      content: z.string(),
      base: z.string(),
    })
    .optional(),
  /** Commits after the base that both it and a branch have had, oldest first. They show what the branch has dropped. */
  shared: z.array(z.object({ branch: z.string(), commit: z.string() })).default([]),
  /** What conflicted when the target was merged into it. */
  conflicted: Signatures,
  /** Set for good once a turn has had a sandbox. The check of a merge runs under these rules too. */
  sandbox: z
    .object({ allow: z.array(z.string()), read: z.array(z.string()), isInherited: z.boolean() })
    .optional(),
});
export type WorktreeRecord = z.output<typeof WorktreeRecord>;

export class Records {
  readonly folder: string;

  constructor(home: string) {
    this.folder = path.join(home, 'worktree-records');
  }

  /** One that cannot be read counts as missing, and is made again from what git and the coordinator know. */
  private readFile(file: string): WorktreeRecord | undefined {
    return WorktreeRecord.safeParse(parseJson(readTextIfExists(file) ?? '')).data;
  }

  private fileOf(sessionId: string): string {
    return path.join(this.folder, `${folderNameOf(sessionId)}.json`);
  }

  read(sessionId: string): WorktreeRecord | undefined {
    return this.readFile(this.fileOf(sessionId));
  }

  /** The record of the worktree in this folder. */
  readAt(checkout: string): WorktreeRecord | undefined {
    const record = this.readFile(path.join(this.folder, `${path.basename(checkout)}.json`));
    return record?.path === checkout ? record : undefined;
  }

  all(): WorktreeRecord[] {
    const names = fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [];
    return names.flatMap(
      (name) => (name.endsWith('.json') && this.readFile(path.join(this.folder, name))) || [],
    );
  }

  write(record: WorktreeRecord): void {
    makeFolder(this.folder, 0o700);
    writeFileAtomically(this.fileOf(record.session_id), JSON.stringify(record));
  }

  remove(sessionId: string): void {
    fs.rmSync(this.fileOf(sessionId), { force: true });
  }
}
