import { countOf } from '@quarterdeck/base';
import { SessionStatus } from '@quarterdeck/coordinator-protocol';
import { ok, PAGE_BYTES, READS, warning } from '@quarterdeck/mcp-core';
import { table, type View } from '@quarterdeck/terminal';
import pLimit from 'p-limit';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { answerView } from '../sessions/answer-view.js';
import { WaitSeconds } from '../sessions/delegation.js';
import { retryWhileUnavailable } from '../sessions/retry.js';
import { replyFor, TurnReply } from '../sessions/turn-reply.js';
import { isOver } from '../sessions/turn-state.js';

const Ended = TurnReply.omit({ status_reason: true }).extend({
  error: z.string().optional(),
  note: z.string().optional(),
});
const Working = z.object({
  session_id: z.string(),
  status: SessionStatus,
  status_reason: z.string().optional(),
});

/** What a row takes besides its answer: ids, status and a note. */
const ROW_BYTES = 350;

export const waitForAgentSessions = defineTool({
  name: 'wait_for_agent_sessions',
  title: 'Wait for agent sessions',
  description:
    'Wait until all, or any, of these sessions have ended their turn. Gives the result or error of each that has, ' +
    'and what the others are doing. With mode any, leave out those that you already have.',
  input: z.object({
    session_ids: z.array(z.string().trim().min(1)).min(1).max(50),
    mode: z.enum(['all', 'any']).default('all'),
    timeout_seconds: WaitSeconds,
  }),
  output: z.object({ ended: z.array(Ended), working: z.array(Working) }),
  annotations: READS,
  cli: {
    view: ({ ended, working }, inCommands) => [
      ...ended.flatMap((row): View => [
        row.error ? { prose: row.error, style: 'red' } : { prose: row.session_id, style: 'bold' },
        ...answerView(row),
        row.note && { prose: inCommands(row.note, row), style: 'yellow' },
      ]),
      table(working, [
        { field: 'session_id', heading: 'working' },
        'status',
        { field: 'status_reason', heading: 'note' },
      ]),
    ],
  },
  async handler({ session_ids, mode }, context) {
    const ids = [...new Set(session_ids)];
    const share = Math.floor(PAGE_BYTES / ids.length);
    const brief = (text: string): string => context.services.redactor.mask(text, { maxLength: share - 200 });
    const { ended, working } = await retryWhileUnavailable(
      await context.sessions(),
      context,
      async (sessions) => {
        const turns = await sessions.waitForMany(ids, mode, context);
        return {
          ended: await pLimit(8).map(turns.filter(isOver), async (turn): Promise<z.output<typeof Ended>> => {
            const { status, message, data } = await replyFor(sessions, turn, context, {
              maxBytes: share - ROW_BYTES,
            });
            return {
              ...data!,
              ...(status === 'error' && { error: brief(message) }),
              ...(status === 'warning' && { note: message }),
            };
          }),
          working: turns
            .filter((turn) => !isOver(turn))
            .map(({ session, status, reason }) => ({
              session_id: session.session_id,
              status,
              status_reason: reason && brief(reason),
            })),
        };
      },
    );

    const unanswered = ended.filter((row) => row.error).length;
    const hasNotes = ended.some((row) => row.note);
    const ranOut = mode === 'all' ? working.length > 0 : ended.length === 0;
    const message = [
      ranOut && 'Time ran out.',
      `${ended.length} of ${countOf(ids.length, 'session')} ended${unanswered > 0 ? `, ${unanswered} without an answer` : ''}.`,
      hasNotes && 'Read the notes.',
      working.length > 0 && 'The work goes on: call again with the ids in "working".',
    ];
    return (ranOut || unanswered > 0 || hasNotes ? warning : ok)(message.filter(Boolean).join(' '), {
      ended,
      working,
    });
  },
});
