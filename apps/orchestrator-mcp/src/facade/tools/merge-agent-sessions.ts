import { AppError, clip, countOf, isAppError } from '@quarterdeck/base';
import { GitName, type Job, MAX_MERGED_AT_ONCE } from '@quarterdeck/coordinator-protocol';
import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { WaitSeconds } from '../sessions/delegation.js';
import { unknownSession } from '../sessions/sessions.js';
import { refuseNamedCaller } from '../worktrees/access.js';
import { Jobs } from '../worktrees/jobs.js';
import {
  isUndone,
  MergeReply,
  mergeReply,
  type MergeRequest,
  mergeView,
  settledIn,
} from '../worktrees/merge-reply.js';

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
    const ids = [...new Set(session_ids)];
    if (ids.length === 0 && !merge_id) {
      throw new AppError('invalid_input', 'No session was named, so nothing was merged.', {
        hint: 'Pass session_ids, or the merge_id of a merge to wait for.',
      });
    }
    refuseNamedCaller('merge', context);
    const jobs = await Jobs.for('merge_agent_sessions', context);
    if (!merge_id) context.progress({ message: `Queueing ${countOf(ids.length, 'session')}.` });
    const first = merge_id
      ? await jobs.coordinator.getJob(merge_id, 0, context.signal)
      : await jobs
          .start({ kind: 'merge', session_ids: ids, into, dry_run })
          .catch((error: unknown) => explainRefusal(error, ids, jobs, context.signal));
    if (first?.request.kind !== 'merge') {
      throw new AppError('not_found', `No merge has the id "${clip(merge_id ?? '', 100)}".`, {
        hint: 'One that has ended is kept only for a while. Call list_agent_sessions to see which sessions are merged.',
      });
    }
    const { request } = first;
    if (merge_id) checkSameMerge(request, { session_ids: ids, into, dry_run });

    const { redactor } = context.services;
    let latest = first;
    const countOfRows = (job: Job): { done: number; total: number } => {
      latest = job;
      return { done: settledIn(job).length, total: request.session_ids.length };
    };
    try {
      return mergeReply(await jobs.follow(first, countOfRows), request, redactor);
    } catch (error) {
      if (context.signal.aborted || !isAppError(error)) throw error;
      return mergeReply(latest, request, redactor, error);
    }
  },
});

async function explainRefusal(
  error: unknown,
  ids: string[],
  { coordinator }: Jobs,
  signal: AbortSignal,
): Promise<never> {
  for (const id of isAppError(error, 'not_found') ? ids : []) {
    if (await coordinator.getSession(id, signal)) continue;
    const { message, hint } = unknownSession(id);
    throw new AppError('not_found', `${message} Nothing was merged.`, { hint });
  }
  throw error;
}

/** A caller may repeat its arguments beside the id, but other ones would be ignored without a word. */
function checkSameMerge(request: MergeRequest, given: Omit<MergeRequest, 'kind'>): void {
  const isSame =
    given.session_ids.every((id) => request.session_ids.includes(id)) &&
    (!given.into || given.into === request.into) &&
    (!given.dry_run || request.dry_run);
  if (isSame) return;
  throw new AppError('invalid_input', 'That merge was started with other arguments.', {
    hint: 'Pass merge_id alone to wait for it, or leave it out to start another.',
  });
}
