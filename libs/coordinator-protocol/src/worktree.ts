import * as z from 'zod';
import { AncestorRights } from './rights.js';

const withoutNul = (maxLength: number): z.ZodString =>
  z
    .string()
    .max(maxLength)
    .refine((text) => !text.includes('\0'), 'It holds a NUL character');

/** A branch, commit or remote as a caller names it. git would read a leading dash as an option. */
export const GitName = withoutNul(250)
  .min(1)
  .refine((name) => !name.startsWith('-'), 'It may not begin with "-"');

const CopyPattern = withoutNul(500)
  .min(1)
  .refine(
    (pattern) => !/^(\/|~\/)/.test(pattern) && !pattern.split('/').includes('..'),
    'It must be a path inside the project, without ".."',
  );

/**
 * How a worktree is made ready and its work checked. A call outranks a blueprint, and that outranks
 * `.quarterdeck.json`, field by field. An empty command or list means none.
 */
export const Preparation = z.object({
  copy: z
    .array(CopyPattern)
    .max(100)
    .nullish()
    .describe('Untracked files, folders or globs, such as `.env`, to bring from the project.'),
  setup: withoutNul(10_000).nullish().describe('A bash command line, run once before the agent.'),
  check: withoutNul(10_000).nullish().describe('A bash command line, run after each turn and on each merge.'),
  max_fix_attempts: z
    .int()
    .min(0)
    .max(10)
    .nullish()
    .describe('How many further turns an agent gets after a failed check. By default 2.'),
  check_timeout_seconds: z
    .number()
    .positive()
    .max(86_400)
    .nullish()
    .describe('The time limit of each run of `setup` or `check`. By default 900.'),
});
export type Preparation = z.output<typeof Preparation>;

/** A resume may change the preparation, but not `base` or `branch`. */
export const WorktreeOptions = z.object({
  base: GitName.nullish(),
  branch: GitName.nullish(),
  ...Preparation.shape,
});
export type WorktreeOptions = z.output<typeof WorktreeOptions>;

/** A session's options over its blueprint's. The runner holds what an agent chose to that agent's own policy. */
export const WorktreePlan = WorktreeOptions.extend({
  /** The agent that started the session, if one did. */
  started_by: AncestorRights.nullish(),
  /** The agent whose argument the command is. Unset if a person or a blueprint gave it. */
  setup_by: AncestorRights.nullish(),
  check_by: AncestorRights.nullish(),
});
export type WorktreePlan = z.output<typeof WorktreePlan>;

/** The git worktree that a session works in. */
export const Worktree = z.object({
  path: z.string(),
  /** Where its work is, also if the agent changed branches. */
  branch: z.string(),
  /** The commit that it started from. */
  base: z.string(),
  changed_files: z.array(z.string()),
  /** How many files were renamed, if any. Each has both its names in `changed_files`. */
  renames: z.int().min(1).optional(),
  /** It had no changes, or was discarded. */
  removed: z.boolean(),
  /** The branch that it started from, and is merged into by default. */
  target: z.string().optional(),
  /** The commit that merged it, until it has further work. */
  merged_commit: z.string().optional(),
  /** The ref that keeps its work since it was discarded. */
  kept_ref: z.string().optional(),
});
export type Worktree = z.output<typeof Worktree>;

export const WorktreeSummary = Worktree.omit({ changed_files: true, renames: true }).extend({
  /** When its work was last merged. */
  merged_at: z.string().optional(),
});
export type WorktreeSummary = z.output<typeof WorktreeSummary>;

/** A runner's news that somebody has merged a session's work with git. */
export const OutsideMerge = z.object({
  /** The turn that the session rested after before the runner looked. */
  run_id: z.string(),
  /** The worktree's. */
  path: z.string(),
  commit: z.string().regex(/^[0-9a-f]{40,64}$/),
});
export type OutsideMerge = z.output<typeof OutsideMerge>;

/** How a run of `setup` or `check` ended. */
export const CommandResult = z.object({
  command: z.string(),
  passed: z.boolean(),
  /** Null if it was ended at its time limit or by a signal. */
  exit_status: z.int().nullable(),
  timed_out: z.boolean().optional(),
  /** True if a check passed but changed files meanwhile, as a formatter does. */
  stale: z.boolean().optional(),
  /** The parts of stdout and stderr that tell most, at most 8,000 characters. */
  output: z.string(),
});
export type CommandResult = z.output<typeof CommandResult>;

/** The verdict on a turn. A run whose check did not pass has failed. */
export const CheckResult = CommandResult.extend({
  /** How often it ran: once, and again after each repair turn. */
  attempts: z.int().min(1),
  /** Identifies the files that were checked. The verdict is stale once the worktree's `content` differs. */
  content: z.string(),
});
export type CheckResult = z.output<typeof CheckResult>;

/** The verdict without its output, for lists. */
export const CheckSummary = CheckResult.omit({ output: true, content: true });
export type CheckSummary = z.output<typeof CheckSummary>;
