import { AppError, countOf, MASK } from '@quarterdeck/base';
import {
  JsonObject,
  type Run,
  type RunReport,
  type SessionResult,
  SessionStatus,
  Worktree,
} from '@quarterdeck/coordinator-protocol';
import {
  countThatFits,
  failed,
  jsonBytes,
  ok,
  type Outcome,
  PAGE_BYTES,
  pageOfText,
  warning,
} from '@quarterdeck/mcp-core';
import * as z from 'zod';
import type { FacadeCall } from '../define-tool.js';
import { withScriptErrorsMasked } from './event-text.js';
import { lastWordsOf } from './last-words.js';
import { SessionFacts, sessionFactsOf } from './session-facts.js';
import type { Sessions } from './sessions.js';
import { awaitedBy, hasCompleted, isOver, type TurnState } from './turn-state.js';
import { Spending, spendingOf, unpricedWarning } from './usage.js';

export const TurnReply = z.object({
  session_id: z.string(),
  run_id: z.string().optional(),
  status: SessionStatus.optional(),
  status_reason: z.string().optional(),
  ...SessionFacts.shape,
  result_text: z.string().optional(),
  result_data: JsonObject.nullable().optional(),
  next_offset: z.int().optional(),
  ...Spending.shape,
  worktree: Worktree.optional(),
  denied: z.array(z.string()).optional(),
});
export type TurnReply = z.output<typeof TurnReply>;

export interface ResultPage {
  part?: 'text' | 'data';
  offset?: number;
  /** How much of a reply this answer may take. */
  maxBytes?: number;
}

/** Larger structured results would crowd out the text, so they are read in pages of JSON. */
const INLINE_DATA_SHARE = 3 / 4;
const LIST_SHARE = 1 / 6;
/** A runner lists no more denials than this. */
const MOST_COUNTED = 50;
/** The coordinator names the limit at which it stopped a run. */
const NAMES_A_LIMIT = /\bmax_(cost_usd|tokens)\b/;
const AFTER_LIMIT =
  'Its files are kept, and get_agent_session_events has its history. Raise the limit with resume_agent_session on the session that has it.';

/** A turn's result, or why there is none. */
export async function replyFor(
  sessions: Sessions,
  turn: TurnState,
  { services, signal }: Pick<FacadeCall, 'services' | 'signal'>,
  { part = 'text', offset = 0, maxBytes = PAGE_BYTES }: ResultPage = {},
): Promise<Outcome<TurnReply>> {
  const { session, run, status, reason } = turn;
  const subject = `Session ${session.session_id}`;
  const { redactor } = services;
  const state = { session_id: session.session_id, run_id: run?.run_id, status };
  if (!isOver(turn)) {
    const { fields, note } = sessionFactsOf(turn, redactor, maxBytes);
    const wait = 'get_agent_session_result with timeout_seconds to wait for it.';
    const message = fields.requests?.length
      ? `${subject} has no result yet.${note} Then call ${wait}`
      : `${subject} is still ${status}, and the work goes on. Call ${wait} ${reason ?? ''}`.trim() + note;
    return warning(message, { ...state, status_reason: reason, ...fields, ...spendingOf(run, session) });
  }

  const whole = await sessions.reportOf(turn, signal);
  const report = {
    // Masked before it is paged, since a secret that spans two pages would not be recognised.
    result:
      whole.result &&
      redactor.maskFields({ ...whole.result, result_data: withScriptErrorsMasked(whole.result.result_data) }),
    worktree: whole.worktree && (await trueWorktree(whole.worktree, session.session_id, services)),
    denied: whole.denied?.map((request) => redactor.mask(request, { maxLength: 300 })),
  };
  const warnings = [...(whole.warnings ?? []), ...unpricedWarning(session)];
  const ofSession = sessionFactsOf(
    { ...turn, run: run && { ...run, warnings } },
    redactor,
    maxBytes * LIST_SHARE,
  );
  const ofTurn = factsOf(report, maxBytes * LIST_SHARE);
  const facts = { ...ofSession.fields, ...spendingOf(whole, session), ...ofTurn.fields };
  const factsNote = ofTurn.note + ofSession.note;
  const room = Math.floor(Math.max(maxBytes / 2, maxBytes - jsonBytes(facts)));
  const noResult = (code: 'upstream' | 'conflict', message: string): Outcome<TurnReply> =>
    failed(new AppError(code, message + factsNote, { hint: nextStep({ ...run, ...whole }, status) }), {
      ...state,
      ...facts,
    });
  if (status === 'stopped' && !hasCompleted(turn)) {
    if (!reason || !NAMES_A_LIMIT.test(reason))
      return noResult('conflict', `${subject} was stopped before it answered.${reason ? ` ${reason}` : ''}`);
    const said = report.result?.result_text || redactor.mask(await lastWordsOf(sessions, turn, signal));
    const page = said
      ? pageOfResult({ result_text: said, result_data: null }, { part, offset, maxBytes: room })
      : undefined;
    const saidNote = page ? ` result_text is what it had said by then.${page.note}` : '';
    const message = `${subject} was stopped at a limit. ${reason}${saidNote}${factsNote}`;
    const error = new AppError('limit_exceeded', message, { hint: AFTER_LIMIT });
    return failed(error, { ...state, ...page?.fields, ...facts });
  }
  if (!hasCompleted(turn)) return noResult('upstream', `${subject} failed${reason ? `: ${reason}` : '.'}`);
  if (!report.result)
    return noResult('upstream', `${subject} ended its turn, but the coordinator gives no result for it.`);

  const page = pageOfResult(report.result, { part, offset, maxBytes: room });
  const { ending, caveat } = endingOf(turn, report.result);
  const note = caveat + factsNote + page.note;
  return (note ? warning : ok)(`${subject} ${ending}.${note}`, { ...state, ...facts, ...page.fields });
}

/** How a completed turn ended, and why that may not be what the caller waits for. */
function endingOf(
  turn: TurnState,
  { result_text, result_data }: SessionResult,
): { ending: string; caveat: string } {
  if (awaitedBy(turn).length > 0) {
    const caveat = ` ${turn.reason} Call get_agent_session_result with timeout_seconds for the final answer.`;
    return { ending: 'gave an interim answer', caveat };
  }
  if (result_text?.trim()) return { ending: 'answered', caveat: '' };
  if (result_data) return { ending: 'ended its turn with result_data', caveat: '' };
  return {
    ending: 'ended its turn without any text',
    caveat: ' get_agent_session_events shows what it did.',
  };
}

/** Earlier versions stored a worktree's path, branch and files with secrets masked in them. */
async function trueWorktree(
  stored: Worktree,
  sessionId: string,
  { settings }: FacadeCall['services'],
): Promise<Worktree> {
  if (!JSON.stringify(stored).includes(MASK)) return stored;
  return (await import('@quarterdeck/agent-runner')).repairWorktreeRecord(stored, sessionId, settings);
}

/** What to do about a turn that gave no answer. */
function nextStep({ result, undelivered, demands, type }: Partial<Run>, status: SessionStatus): string {
  const isScript = demands?.executor_type === 'procedural';
  if (undelivered) {
    const repair = status === 'stopped' ? 'To have it done' : 'Once the cause is removed';
    if (isScript) return `The script never ran. ${repair}, start a new session.`;
    return type === 'start_session'
      ? `The agent never got the task, so nothing was done. ${repair}, start a new session. A resume would send the task again, with the same project_dir, worktree and demands.`
      : `The agent never got this turn's prompt. ${repair}, send it again with resume_agent_session, or start a new session for another project_dir or machine.`;
  }
  const output = result?.result_text
    ? ` get_agent_session_events has what it ${isScript ? 'printed' : 'said'}.`
    : '';
  const next = isScript
    ? 'A script cannot be resumed, so start a new session.'
    : 'Continue with resume_agent_session, or start a new session.';
  return `It may have done part of the work.${output} ${next}`;
}

interface Part {
  fields: Partial<TurnReply>;
  note: string;
}

function factsOf({ worktree, denied }: RunReport, maxListBytes: number): Part {
  const leading = (list: string[]): string[] => list.slice(0, countThatFits(list, maxListBytes));
  const refused = denied ?? [];
  const changed = worktree?.changed_files ?? [];
  const [shownRefused, shownChanged] = [leading(refused), leading(changed)];
  const notes = [
    refused.length > 0 &&
      ` Its blueprint's permissions denied ${refused.length > MOST_COUNTED ? `more than ${MOST_COUNTED} requests` : countOf(refused.length, 'request')}, so the work may be incomplete.`,
    shownRefused.length < refused.length && ` Showing the first ${shownRefused.length}.`,
    shownChanged.length < changed.length &&
      ` Showing ${shownChanged.length} of ${changed.length} changed files; git in the worktree has all.`,
  ];
  return {
    fields: {
      worktree: worktree ? { ...worktree, changed_files: shownChanged } : undefined,
      denied: refused.length > 0 ? shownRefused : undefined,
    },
    note: notes.filter(Boolean).join(''),
  };
}

function pageOfResult(
  { result_text, result_data }: SessionResult,
  { part, offset, maxBytes }: Required<ResultPage>,
): Part {
  const isOversized = jsonBytes(result_data) > maxBytes * INLINE_DATA_SHARE;
  const inline = part === 'text' && !isOversized ? result_data : null;
  const whole = part === 'data' ? JSON.stringify(result_data) : (result_text ?? '');
  const { text, next_offset, note } = pageOfText(whole, offset, maxBytes - jsonBytes(inline));
  const notes = [
    note && `${note} Read on with get_agent_session_result.`,
    offset > 0 && offset >= whole.length && ` Offset ${offset} is past the end, at ${whole.length}.`,
    part === 'text' &&
      isOversized &&
      ' result_data is too large to include: call get_agent_session_result with part "data" for its JSON.',
  ];
  return {
    fields: { result_text: text, result_data: inline, next_offset },
    note: notes.filter(Boolean).join(''),
  };
}
