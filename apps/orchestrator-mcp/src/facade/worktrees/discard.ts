import { AppError, clip } from '@quarterdeck/base';
import type { JobResult } from '@quarterdeck/coordinator-protocol';
import { failedRow, PAGE_BYTES } from '@quarterdeck/mcp-core';
import pLimit from 'p-limit';
import { callerOf } from '../caller.js';
import type { FacadeCall } from '../define-tool.js';
import { unknownSession } from '../sessions/sessions.js';
import { checkDescendant } from './access.js';
import { discardedRow, type DiscardRow } from './discarded.js';
import type { Jobs } from './jobs.js';
import { heldByRunners } from './leftovers.js';

/** Several are discarded at once, so that a runner that does not answer holds up no other. */
const AT_ONCE = 4;

/** Gives a row for each session. One failure stops no other. */
export function discardSessions(
  jobs: Jobs,
  ids: string[],
  { alsoDelete }: { alsoDelete: boolean },
  context: FacadeCall,
): Promise<DiscardRow[]> {
  // A failed row has its message twice, and a hint.
  const textBytes = Math.min(2000, Math.floor(PAGE_BYTES / ids.length / 4));
  const discard = discarderFor(jobs, context);
  return pLimit(AT_ONCE).map(ids, async (session_id): Promise<DiscardRow> => {
    let row: DiscardRow | undefined;
    try {
      row = discardedRow(session_id, await discard(session_id), context.services.redactor, textBytes);
      if (!alsoDelete) return row;
      await jobs.coordinator.deleteSession(session_id, context.signal);
      return { ...row, message: `${row.message} The session is deleted.`, deleted: true };
    } catch (thrown) {
      context.signal.throwIfAborted();
      const failure = failedRow(session_id, thrown);
      const cause = context.services.redactor.mask(failure.message, { maxLength: textBytes });
      const message = row ? `${row.message} The session was not deleted. ${cause}` : cause;
      return { session_id, ref: null, ...row, ...failure, message, error: { ...failure.error!, message } };
    }
  });
}

/** A session that the coordinator no longer knows is looked for on the runners, which are asked once. */
function discarderFor(jobs: Jobs, context: FacadeCall): (sessionId: string) => Promise<JobResult<'discard'>> {
  const { signal, deadline } = context;
  const isAgent = Boolean(callerOf(context).sessionId);
  let search: ReturnType<typeof heldByRunners> | undefined;
  return async (session_id) => {
    if (deadline.hasPassed)
      throw new AppError('timeout', `Time ran out before ${session_id}, which is as it was.`, {
        hint: 'Call again.',
      });
    const session = await jobs.coordinator.getSession(session_id, signal);
    if (session) {
      await checkDescendant(jobs.coordinator, session, context);
      return jobs.run({ kind: 'discard', session_id });
    }
    if (isAgent) throw unknownSession(session_id);
    const { held, note } = await (search ??= heldByRunners(jobs, signal));
    const runner_id = held.find((each) => each.session_id === session_id)?.runner_id;
    if (runner_id) return jobs.run({ kind: 'discard', session_id, runner_id });
    throw new AppError(
      'not_found',
      `No session or worktree was found for "${clip(session_id, 100)}".${note}`,
      {
        hint: 'Call list_agent_sessions for the ids, or discard_agent_sessions without any for what deleted sessions left.',
      },
    );
  };
}
