import { AppError, clip, countOf, isAppError } from '@quarterdeck/base';
import type { Job } from '@quarterdeck/coordinator-protocol';
import type { Outcome } from '@quarterdeck/mcp-core';
import type { FacadeCall } from '../define-tool.js';
import { unknownSession } from '../sessions/sessions.js';
import type { Jobs } from './jobs.js';
import { type MergeReply, mergeReply, type MergeRequest, settledIn } from './merge-reply.js';

type MergeArguments = Omit<MergeRequest, 'kind'>;
type Merge = { job: Job; request: MergeRequest };

export async function startMerge(
  jobs: Jobs,
  given: MergeArguments,
  { progress, signal }: FacadeCall,
): Promise<Merge> {
  const request = { kind: 'merge', ...given } as const;
  progress({ message: `Queueing ${countOf(given.session_ids.length, 'session')}.` });
  try {
    return { job: await jobs.start(request), request };
  } catch (error) {
    for (const id of isAppError(error, 'not_found') ? given.session_ids : []) {
      if (await jobs.coordinator.getSession(id, signal)) continue;
      const { message, hint } = unknownSession(id);
      throw new AppError('not_found', `${message} Nothing was merged.`, { hint });
    }
    throw error;
  }
}

/** A merge that an earlier call started. */
export async function findMerge(
  jobs: Jobs,
  mergeId: string,
  given: MergeArguments,
  signal: AbortSignal,
): Promise<Merge> {
  const job = await jobs.coordinator.getJob(mergeId, 0, signal);
  if (job?.request.kind !== 'merge') {
    throw new AppError('not_found', `No merge has the id "${clip(mergeId, 100)}".`, {
      hint: 'One that has ended is kept only for a while. Call list_agent_sessions to see which sessions are merged.',
    });
  }
  checkSameMerge(job.request, given);
  return { job, request: job.request };
}

/** A caller may repeat its arguments beside the id, but other ones would be ignored without a word. */
function checkSameMerge(request: MergeRequest, given: MergeArguments): void {
  const isSame =
    given.session_ids.every((id) => request.session_ids.includes(id)) &&
    (!given.into || given.into === request.into) &&
    (!given.dry_run || request.dry_run);
  if (isSame) return;
  throw new AppError('invalid_input', 'That merge was started with other arguments.', {
    hint: 'Pass merge_id alone to wait for it, or leave it out to start another.',
  });
}

/** Waits for a merge. Whatever ends the wait, the reply has the rows that were settled. */
export async function followMerge(
  jobs: Jobs,
  { job: first, request }: Merge,
  context: FacadeCall,
): Promise<Outcome<MergeReply>> {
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
}
