import { AppError, clip, countOf } from '@quarterdeck/base';
import type { JobResult } from '@quarterdeck/coordinator-protocol';
import {
  changes,
  failedRow,
  fromRows,
  itemsThatFit,
  ok,
  type Outcome,
  PAGE_BYTES,
  warning,
} from '@quarterdeck/mcp-core';
import pLimit from 'p-limit';
import * as z from 'zod';
import { callerOf } from '../caller.js';
import { defineTool, type FacadeCall } from '../define-tool.js';
import { unknownSession } from '../sessions/sessions.js';
import { checkDescendant } from '../worktrees/access.js';
import { discardedRow, DiscardRow, recoveryNote } from '../worktrees/discarded.js';
import { Jobs } from '../worktrees/jobs.js';
import { findLeftovers, heldByRunners, Leftover, leftoversView } from '../worktrees/leftovers.js';

const Discarded = z.object({ results: z.array(DiscardRow), leftovers: z.array(Leftover).optional() });
/** More than one, so that a runner that does not answer holds up no other. */
const AT_ONCE = 4;

export const discardAgentSessions = defineTool({
  name: 'discard_agent_sessions',
  title: "Discard sessions' worktrees",
  description:
    "Remove sessions' worktrees and branches. A git ref keeps the work, committed or not. delete also deletes the " +
    'sessions. Without session_ids it only lists what merged and deleted sessions left.',
  input: z.object({
    session_ids: z.array(z.string().trim().min(1).max(200)).max(50).optional(),
    delete: z.boolean().default(false),
  }),
  output: Discarded,
  annotations: changes({ destructive: true, idempotent: true }),
  cli: {
    aliases: ['discard'],
    positional: ['session_ids'],
    view: ({ leftovers = [] }) => leftoversView(leftovers),
  },
  async handler({ session_ids = [], delete: alsoDelete }, context) {
    const jobs = await Jobs.for('discard_agent_sessions', context);
    if (session_ids.length === 0) return listLeftovers(jobs, context);

    const ids = [...new Set(session_ids)];
    // A failed row has its message twice, and a hint.
    const textBytes = Math.min(2000, Math.floor(PAGE_BYTES / ids.length / 4));
    const discard = discarderFor(jobs, context);
    const results = await pLimit(AT_ONCE).map(ids, async (session_id): Promise<DiscardRow> => {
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
    const outcome = fromRows({ results }, { verb: 'Discarded', noun: 'session' });
    const bare = results.filter(({ removed }) => removed === false).length;
    const bareNote = bare > 0 && results.length > 1 ? ` ${bare} had nothing left to remove.` : '';
    return { ...outcome, message: outcome.message + bareNote + recoveryNote(results) };
  },
});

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

async function listLeftovers(jobs: Jobs, context: FacadeCall): Promise<Outcome<z.input<typeof Discarded>>> {
  if (callerOf(context).sessionId) {
    throw new AppError('forbidden', 'An agent cannot list what other sessions left.', {
      hint: 'Pass session_ids of your own descendants.',
    });
  }
  const { leftovers: all, note } = await findLeftovers(jobs, context.signal);
  const leftovers = itemsThatFit(all);
  const message = [
    `Nothing was removed. Found ${countOf(all.length, 'leftover')} of sessions that are merged or not known here.`,
    leftovers.length < all.length && `Showing the first ${leftovers.length}.`,
    all.length > 0 && 'Pass session_ids to discard some; `orchestrator-mcp prune` clears all.',
  ];
  return (note ? warning : ok)(message.filter(Boolean).join(' ') + note, { results: [], leftovers });
}
