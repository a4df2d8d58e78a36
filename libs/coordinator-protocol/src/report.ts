import * as z from 'zod';
import { JsonObject, orNull, ShallowObject } from './json.js';

/** An agent's answer. */
export const SessionResult = z.object({ result_text: orNull(z.string()), result_data: orNull(JsonObject) });
export type SessionResult = z.output<typeof SessionResult>;

export const Usage = z.object({ input_tokens: z.int().min(0), output_tokens: z.int().min(0) });
export type Usage = z.output<typeof Usage>;

/** The git worktree that a session works in. */
export const Worktree = z.object({
  path: z.string(),
  branch: z.string(),
  /** The commit that it started from. */
  base: z.string(),
  changed_files: z.array(z.string()),
  /** Only a worktree without changes is ever removed. */
  removed: z.boolean(),
});
export type Worktree = z.output<typeof Worktree>;

/** What a runner reports about a run that has ended. A final run shows the same fields. */
export const RunReport = z.object({
  result: SessionResult.extend({ result_data: orNull(ShallowObject) }).nullish(),
  usage: Usage.nullish(),
  worktree: Worktree.nullish(),
  /** What the agent asked for and the blueprint's policy refused. */
  denied: z.array(z.string()).nullish(),
  /** True if the run is known to have ended before its agent or script was given the task. */
  undelivered: z.boolean().nullish(),
});
export type RunReport = z.output<typeof RunReport>;
