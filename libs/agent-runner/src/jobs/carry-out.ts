import type { ClaimedJob, JobKind, JobResult } from '@quarterdeck/coordinator-protocol';
import { changes, inspect } from './changes.js';
import { discard } from './discard.js';
import type { JobContext } from './job-context.js';
import { list } from './list.js';
import { merge } from './merge-queue.js';
import { publish } from './publish.js';

export function carryOut(
  { request, sessions }: ClaimedJob,
  context: JobContext,
): Promise<JobResult<JobKind>> {
  const session = sessions[0]!;
  switch (request.kind) {
    case 'inspect':
      return inspect(session, context);
    case 'changes':
      return changes(session, request, context);
    case 'merge':
      return merge(sessions, request, context);
    case 'publish':
      return publish(session, request.remote, context);
    case 'discard':
      return discard(session, request, context);
    case 'list':
      return list(context);
  }
}
