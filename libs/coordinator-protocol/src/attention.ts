import * as z from 'zod';
import { orNull } from './json.js';
import { RequestKind } from './request.js';
import { CheckSummary } from './worktree.js';

const Cause = z.object({
  session_id: z.string(),
  /** Its oldest ancestor, or itself. */
  root_id: z.string(),
  owner: z.string().optional(),
  title: orNull(z.string()),
  reference: orNull(z.string()),
  since: orNull(z.string()),
});

/** What `GET /attention` answers: only what waits for a person, with long texts cut. */
export const SessionAttention = z.object({
  requests: z.array(Cause.extend({ request_id: z.string(), kind: RequestKind, summary: z.string() })),
  /** Turns that are over, and that nobody has dealt with. */
  endings: z.array(
    Cause.extend({
      run_id: orNull(z.string()),
      status: z.enum(['completed', 'failed', 'stopped']),
      /** Null if only its unmerged work needs a person. */
      error: orNull(z.string()),
      unmerged_files: orNull(z.int()),
      /** Null if it had none, and absent if that is not known. */
      check: CheckSummary.nullish(),
    }),
  ),
  /** There are more than one reply holds. The newest are given. */
  is_cut: z.boolean(),
});
export type SessionAttention = z.output<typeof SessionAttention>;
