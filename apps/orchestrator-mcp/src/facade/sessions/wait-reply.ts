import { countOf } from '@quarterdeck/base';
import { SessionStatus } from '@quarterdeck/coordinator-protocol';
import { jsonBytes, ok, type Outcome, PAGE_BYTES, warning } from '@quarterdeck/mcp-core';
import { table, type View } from '@quarterdeck/terminal';
import pLimit from 'p-limit';
import * as z from 'zod';
import type { FacadeCall } from '../define-tool.js';
import { awaitsMerge } from '../worktrees/record.js';
import { answerView } from './answer-view.js';
import { AFTER_CHANGES, AFTER_FAILED_CHECK } from './next-step.js';
import { distinct, OpenRequest, requestNote, requestsView, shownRequests } from './requests.js';
import { SessionFacts, sessionFactsOf } from './session-facts.js';
import type { Sessions, WaitOptions } from './sessions.js';
import { replyFor, TurnReply } from './turn-reply.js';
import { isFinal, type TurnState } from './turn-state.js';
import { withoutRepeats } from './usage.js';

const Ended = TurnReply.omit({ status_reason: true }).extend({
  error: z.string().optional(),
  note: z.string().optional(),
});
type Ended = z.output<typeof Ended>;

const Working = z.object({
  session_id: z.string(),
  status: SessionStatus,
  status_reason: z.string().optional(),
  ...SessionFacts.shape,
});

export const WaitReply = z.object({
  ended: z.array(Ended),
  working: z.array(Working),
  requests: z.array(OpenRequest).optional(),
});
type WaitReply = z.output<typeof WaitReply>;

/** What a row takes besides its answer: ids, status and a note. */
const ROW_BYTES = 350;
/** The reply's own list has the requests whole, so a row gives only the start of a long one. */
const ROW_LIST_BYTES = 1000;

/** The reply of a wait for several sessions. Their answers share its room equally. */
export async function waitReply(
  sessions: Sessions,
  turns: TurnState[],
  options: WaitOptions,
  context: FacadeCall,
): Promise<Outcome<WaitReply>> {
  const { redactor } = context.services;
  const open = distinct(turns.map(({ session }) => session));
  const requests = turns[0]?.session.requests && shownRequests(open, redactor, PAGE_BYTES / 4);
  const share = Math.floor((PAGE_BYTES - jsonBytes(requests)) / turns.length);
  const brief = (text: string): string => redactor.mask(text, { maxLength: share - 200 });
  const limited = withLimitedReads(sessions);
  const endedRow = async (turn: TurnState): Promise<Ended> => {
    const { status, message, data, error } = await replyFor(limited, turn, context, {
      maxBytes: share - ROW_BYTES,
    });
    return {
      ...withoutRepeats(data!),
      ...(error && { error: brief(message) }),
      ...(error?.code === 'limit_exceeded' && { note: error.hint }),
      ...(status === 'warning' && { note: message }),
    };
  };
  const ended = await Promise.all(turns.filter(isFinal).map(endedRow));
  const working = turns
    .filter((turn) => !isFinal(turn))
    .map((turn) => ({
      session_id: turn.session.session_id,
      status: turn.status,
      status_reason: turn.reason && brief(turn.reason),
      ...sessionFactsOf(turn, redactor, Math.min(share, ROW_LIST_BYTES)).fields,
    }));
  return withSummary({ ended, working, requests }, options);
}

function withSummary(data: WaitReply, { mode, ignoreRequests }: WaitOptions): Outcome<WaitReply> {
  const { ended, working, requests = [] } = data;
  const failedChecks = ended.filter(hasFailedCheck).length;
  const unanswered = ended.filter((row) => !hasFailedCheck(row) && hasNoAnswer(row)).length;
  const hasNotes = ended.some((row) => row.note);
  const isWarned = working.some((row) => row.warnings);
  const isUnfinished = mode === 'all' ? working.length > 0 : ended.length === 0;
  const message = [
    isUnfinished && (ignoreRequests || requests.length === 0) && 'Time ran out.',
    `${ended.length} of ${countOf(ended.length + working.length, 'session')} ended${unanswered > 0 ? `, ${unanswered} without an answer` : ''}.`,
    failedChecks > 0 && `${failedChecks} failed the check. ${AFTER_FAILED_CHECK}`,
    hasNotes && 'Read the notes.',
    isWarned && 'Read the warnings.',
    requestNote(requests).trim(),
    requests.length > 0 && !ignoreRequests && 'To leave that to a person and wait on, pass ignore_requests.',
    ended.some((row) => !row.error && awaitsMerge(row.worktree)) && AFTER_CHANGES,
    working.length > 0 && 'The work goes on: call again with the ids in "working".',
  ];
  const needsReading =
    isUnfinished || unanswered + failedChecks > 0 || hasNotes || isWarned || requests.length > 0;
  return (needsReading ? warning : ok)(message.filter(Boolean).join(' '), data);
}

/** Results are read a few at a time. Runners are asked about verdicts all at once, so a silent one costs one wait. */
function withLimitedReads(sessions: Sessions): Pick<Sessions, 'coordinator' | 'reportOf' | 'events'> {
  const limit = pLimit(8);
  return {
    coordinator: sessions.coordinator,
    reportOf: (...args) => limit(() => sessions.reportOf(...args)),
    events: (...args) => limit(() => sessions.events(...args)),
  };
}

const hasFailedCheck = ({ check }: Ended): boolean => check?.passed === false;

function hasNoAnswer({ error, result_text, result_data, next_offset }: Ended): boolean {
  return Boolean(error) || (!result_text?.trim() && result_data === null && next_offset === undefined);
}

export const waitView = (
  { ended, working, requests }: WaitReply,
  inCommands: (advice: string, row?: object) => string,
): View => [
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
];
