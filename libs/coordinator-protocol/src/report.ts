import * as z from 'zod';
import { JsonObject, orNull, ShallowObject } from './json.js';
import { CheckResult, CommandResult, Worktree } from './worktree.js';

/** An agent's answer. */
export const SessionResult = z.object({ result_text: orNull(z.string()), result_data: orNull(JsonObject) });
export type SessionResult = z.output<typeof SessionResult>;

/** What an agent reported. What it did not report is null. */
export const Usage = z.object({
  /** All of them, cached ones included. */
  input_tokens: z.int().min(0),
  output_tokens: z.int().min(0),
  /** The part of `input_tokens` that was read from the model's cache. */
  cached_input_tokens: z.int().min(0).nullish(),
  cost_usd: z.number().min(0).nullish(),
});
export type Usage = z.output<typeof Usage>;

/** What a session may spend, together with its descendants. Tokens are input and output together. */
export const Limits = z.object({
  max_cost_usd: z.number().positive().nullish(),
  max_tokens: z.int().positive().nullish(),
});
export type Limits = z.output<typeof Limits>;

/** What a runner reports about a run that has ended. A final run shows the same fields. */
export const RunReport = z.object({
  result: SessionResult.extend({ result_data: orNull(ShallowObject) }).nullish(),
  usage: Usage.nullish(),
  worktree: Worktree.nullish(),
  /** Only if it failed: before the agent began, or else before the check. */
  setup: CommandResult.nullish(),
  check: CheckResult.nullish(),
  /** What the agent asked for and the blueprint's policy refused. */
  denied: z.array(z.string()).nullish(),
  /** True if the run is known to have ended before its agent or script was given the task. */
  undelivered: z.boolean().nullish(),
  /** What the caller would be surprised to learn later, such as a limit that the agent cannot be held to. */
  warnings: z.array(z.string()).nullish(),
});
export type RunReport = z.output<typeof RunReport>;

/** The body of `POST /runner/runs/{id}/progress`: the run's totals so far, which replace those sent before. */
export const RunProgress = RunReport.pick({ usage: true, warnings: true });
export type RunProgress = z.output<typeof RunProgress>;

/**
 * The body of `POST /runner/runs/{id}/worktree`, sent before anything is done in a worktree. It ties the
 * session to this machine, so that its work is found although the runner is killed before it reports.
 */
export const WorktreeOpened = z.object({ worktree: Worktree, project_dir: z.string() });
export type WorktreeOpened = z.output<typeof WorktreeOpened>;
