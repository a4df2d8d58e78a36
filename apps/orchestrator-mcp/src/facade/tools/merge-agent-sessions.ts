import { AppError } from '@quarterdeck/base';
import { GitName, MAX_MERGED_AT_ONCE } from '@quarterdeck/coordinator-protocol';
import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { WaitSeconds } from '../sessions/delegation.js';
import { refuseNamedCaller } from '../worktrees/access.js';
import { Jobs } from '../worktrees/jobs.js';
import { isUndone, MergeReply, mergeView } from '../worktrees/merge-reply.js';
import { findMerge, followMerge, startMerge } from '../worktrees/merge.js';

export const mergeAgentSessions = defineTool({
  name: 'merge_agent_sessions',
  title: 'Merge agent sessions',
  description:
    "Merge sessions' work in order, by default into the branch that each started from. The branch moves only if the " +
    'check passes on the merged result. dry_run checks too, but moves nothing. merge_id waits on for an earlier call.',
  input: z.object({
    session_ids: z.array(z.string().trim().min(1).max(200)).max(MAX_MERGED_AT_ONCE).optional(),
    into: GitName.optional(),
    dry_run: z.boolean().default(false),
    timeout_seconds: WaitSeconds,
    merge_id: z.string().trim().min(1).optional(),
  }),
  output: MergeReply,
  // A set-up or a check may be any command.
  annotations: changes({ destructive: true, idempotent: true, openWorld: true }),
  cli: { aliases: ['merge'], positional: ['session_ids'], view: mergeView, isUndone },
  async handler({ session_ids = [], into, dry_run, merge_id }, context) {
    const given = { session_ids: [...new Set(session_ids)], into, dry_run };
    if (session_ids.length === 0 && !merge_id) {
      throw new AppError('invalid_input', 'No session was named, so nothing was merged.', {
        hint: 'Pass session_ids, or the merge_id of a merge to wait for.',
      });
    }
    refuseNamedCaller('merge', context);
    const jobs = await Jobs.for('merge_agent_sessions', context);
    const merge = merge_id
      ? findMerge(jobs, merge_id, given, context.signal)
      : startMerge(jobs, given, context);
    return followMerge(jobs, await merge, context);
  },
});
