import * as z from 'zod';
import type { JobKind } from './job.js';
import { CheckResult, CommandResult } from './worktree.js';

/** Sentences on what the caller would be surprised to learn later. */
const Warnings = z.array(z.string());

export const ChangedFile = z.object({
  path: z.string(),
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  /** Lines. Null for a binary file. */
  added: z.int().nullable(),
  removed: z.int().nullable(),
  /** Where a renamed file was. */
  old_path: z.string().optional(),
});
export type ChangedFile = z.output<typeof ChangedFile>;

const Changes = z.object({
  branch: z.string(),
  /** The commit that the diff starts from. */
  base: z.string(),
  target: z.string().nullable(),
  /** The first 2,000 of `file_count`. */
  files: z.array(ChangedFile),
  file_count: z.int(),
  /** Up to 60,000 characters from the offset, of `diff_length`. */
  diff: z.string(),
  diff_length: z.int(),
  /** The first 200, of all files whatever `path` is. Null if it could not be established, and a warning says why. */
  conflicts: z.array(z.string()).nullable(),
  /** Files that set-up or the check made and git does not ignore. They are no part of the work. */
  left_out: z.array(z.string()).optional(),
  content: z.string(),
  /** The newest verdict. */
  check: CheckResult.nullable(),
  warnings: Warnings,
});

export const MergeResult = z.object({
  session_id: z.string(),
  /** In a dry run, what it would be. */
  outcome: z.enum(['merged', 'conflict', 'check_failed', 'nothing_to_merge', 'blocked']),
  /** The target's new tip. Null in a dry run, and unless this job merged it. */
  commit: z.string().nullable(),
  /** The first 200, as are `blocking_files`. */
  conflicts: z.array(z.string()),
  into: z.string().nullable(),
  /** What happened and what to do next, in whole sentences. */
  message: z.string(),
  /** On the merged result. Null if none ran, so a `merged` with null is unchecked. */
  check: CommandResult.nullable(),
  /** Only if it failed, when the outcome is `check_failed`. */
  setup: CommandResult.optional(),
  /** The user's own files that stand in the way. */
  blocking_files: z.array(z.string()).optional(),
  /** With `blocked`: the cause is in the session's work, so a resume can remove it. */
  needs_resume: z.boolean().optional(),
  warnings: Warnings.optional(),
});
export type MergeResult = z.output<typeof MergeResult>;

const Published = z.object({
  branch: z.string(),
  remote: z.string(),
  commit: z.string(),
  pull_request_url: z.string().nullable(),
  /** Unless it is `opened` or `existing`, a warning says why there is none. */
  pull_request: z.enum(['opened', 'existing', 'none']),
  warnings: Warnings,
});

const Discarded = z.object({
  /** Null if there was neither a worktree nor a branch, and so no work. */
  ref: z.string().nullable(),
  /** Keeps what a merge would leave out, such as ignored files. */
  extras_ref: z.string().optional(),
  /** Whether this job removed anything. */
  removed: z.boolean(),
  /** Where the files are that do not belong in git, such as large ignored ones. */
  kept_folder: z.string().optional(),
  warnings: Warnings,
});

/** A worktree or branch that a session has on a runner's machine. */
export const HeldWorktree = z.object({
  session_id: z.string(),
  /** Null if only the branch is left. */
  path: z.string().nullable(),
  branch: z.string(),
  repository: z.string(),
  /** `empty` has no changes at all. `unknown` could not be read. */
  state: z.enum(['merged', 'unmerged', 'empty', 'unknown']),
});
export type HeldWorktree = z.output<typeof HeldWorktree>;

export const JOB_RESULTS = {
  /** Null if the worktree and its branch are gone. */
  inspect: z.object({ content: z.string().nullable() }),
  changes: Changes,
  merge: z.object({ results: z.array(MergeResult) }),
  publish: Published,
  discard: Discarded,
  list: z.object({ worktrees: z.array(HeldWorktree) }),
} satisfies Record<JobKind, z.ZodObject>;

export type JobResult<Kind extends JobKind> = z.output<(typeof JOB_RESULTS)[Kind]>;
