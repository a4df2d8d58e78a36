import { countOf } from '@quarterdeck/base';
import { SessionStatus } from '@quarterdeck/coordinator-protocol';
import { jsonBytes, ok, PAGE_BYTES, READS, warning } from '@quarterdeck/mcp-core';
import { table, type View } from '@quarterdeck/terminal';
import pLimit from 'p-limit';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { answerView } from '../sessions/answer-view.js';
import { WaitSeconds } from '../sessions/delegation.js';
import { AFTER_CHANGES, AFTER_FAILED_CHECK } from '../sessions/next-step.js';
import { distinct, OpenRequest, requestNote, requestsView, shownRequests } from '../sessions/requests.js';
import { retryWhileUnavailable } from '../sessions/retry.js';
import { SessionFacts, sessionFactsOf } from '../sessions/session-facts.js';
import type { Sessions } from '../sessions/sessions.js';
import { replyFor, TurnReply } from '../sessions/turn-reply.js';
import { isFinal } from '../sessions/turn-state.js';
import { withoutRepeats } from '../sessions/usage.js';
import { awaitsMerge } from '../worktrees/record.js';

const Ended = TurnReply.omit({ status_reason: true }).extend({
  error: z.string().optional(),
  note: z.string().optional(),
});
const Working = z.object({
  session_id: z.string(),
  status: SessionStatus,
  status_reason: z.string().optional(),
  ...SessionFacts.shape,
});

/** What a row takes besides its answer: ids, status and a note. */
const ROW_BYTES = 350;
/** The reply's own list has the requests whole, so a row gives only the start of a long one. */
const ROW_LIST_BYTES = 1000;

export const waitForAgentSessions = defineTool({
  name: 'wait_for_agent_sessions',
  title: 'Wait for agent sessions',
  description:
    'Wait until all, or any, of these sessions have ended their turn, or a request is open. Gives the result or error of each that has, ' +
    'and what the others are doing. With mode any, leave out those that you already have.',
  input: z.object({
    session_ids: z.array(z.string().trim().min(1)).min(1).max(50),
    mode: z.enum(['all', 'any']).default('all'),
    timeout_seconds: WaitSeconds,
    ignore_requests: z.boolean().default(false).describe('Wait on while somebody else answers.'),
  }),
  output: z.object({
    ended: z.array(Ended),
    working: z.array(Working),
    requests: z.array(OpenRequest).optional(),
  }),
  annotations: READS,
  cli: {
    view: ({ ended, working, requests }, inCommands) => [
      ...ended.flatMap((row): View => [
        row.error ? { prose: row.error, style: 'red' } : { prose: row.session_id, style: 'bold' },
        ...answerView({ ...row, requests: [] }),
        row.note && { prose: inCommands(row.note, row), style: 'yellow' },
      ]),
      table(working, [
        { field: 'session_id', heading: 'working' },
        'title',
        'status',
        'reference',
        { field: 'status_reason', heading: 'note' },
        'warnings',
      ]),
      ...requestsView(requests),
    ],
  },
  async handler({ session_ids, mode, ignore_requests: ignoreRequests }, context) {
    const { redactor } = context.services;
    const ids = [...new Set(session_ids)];
    const data = await retryWhileUnavailable(await context.sessions(), context, async (sessions) => {
      const turns = await sessions.waitForMany(ids, { mode, ignoreRequests }, context);
      const open = distinct(turns.map(({ session }) => session));
      const requests = turns[0]?.session.requests && shownRequests(open, redactor, PAGE_BYTES / 4);
      const share = Math.floor((PAGE_BYTES - jsonBytes(requests)) / ids.length);
      const brief = (text: string): string => redactor.mask(text, { maxLength: share - 200 });
      const limited = withLimitedReads(sessions);
      return {
        ended: await Promise.all(
          turns.filter(isFinal).map(async (turn): Promise<z.output<typeof Ended>> => {
            const { status, message, data, error } = await replyFor(limited, turn, context, {
              maxBytes: share - ROW_BYTES,
            });
            return {
              ...withoutRepeats(data!),
              ...(error && { error: brief(message) }),
              ...(error?.code === 'limit_exceeded' && { note: error.hint }),
              ...(status === 'warning' && { note: message }),
            };
          }),
        ),
        working: turns
          .filter((turn) => !isFinal(turn))
          .map((turn) => ({
            session_id: turn.session.session_id,
            status: turn.status,
            status_reason: turn.reason && brief(turn.reason),
            ...sessionFactsOf(turn, redactor, Math.min(share, ROW_LIST_BYTES)).fields,
          })),
        requests,
      };
    });

    const { ended, working, requests = [] } = data;
    const failedChecks = ended.filter(hasFailedCheck).length;
    const unanswered = ended.filter((row) => !hasFailedCheck(row) && hasNoAnswer(row)).length;
    const hasNotes = ended.some((row) => row.note);
    const isWarned = working.some((row) => row.warnings);
    const isUnfinished = mode === 'all' ? working.length > 0 : ended.length === 0;
    const message = [
      isUnfinished && (ignoreRequests || requests.length === 0) && 'Time ran out.',
      `${ended.length} of ${countOf(ids.length, 'session')} ended${unanswered > 0 ? `, ${unanswered} without an answer` : ''}.`,
      failedChecks > 0 && `${failedChecks} failed the check. ${AFTER_FAILED_CHECK}`,
      hasNotes && 'Read the notes.',
      isWarned && 'Read the warnings.',
      requestNote(requests).trim(),
      requests.length > 0 &&
        !ignoreRequests &&
        'To leave that to a person and wait on, pass ignore_requests.',
      ended.some((row) => !row.error && awaitsMerge(row.worktree)) && AFTER_CHANGES,
      working.length > 0 && 'The work goes on: call again with the ids in "working".',
    ];
    const needsReading =
      isUnfinished || unanswered + failedChecks > 0 || hasNotes || isWarned || requests.length > 0;
    return (needsReading ? warning : ok)(message.filter(Boolean).join(' '), data);
  },
});

/** Results are read a few at a time. Runners are asked about verdicts all at once, so a silent one costs one wait. */
function withLimitedReads(sessions: Sessions): Pick<Sessions, 'coordinator' | 'reportOf' | 'events'> {
  const limit = pLimit(8);
  return {
    coordinator: sessions.coordinator,
    reportOf: (...args) => limit(() => sessions.reportOf(...args)),
    events: (...args) => limit(() => sessions.events(...args)),
  };
}

const hasFailedCheck = ({ check }: z.output<typeof Ended>): boolean => check?.passed === false;

function hasNoAnswer({ error, result_text, result_data, next_offset }: z.output<typeof Ended>): boolean {
  return Boolean(error) || (!result_text?.trim() && result_data === null && next_offset === undefined);
}
