import { AppError, countOf, MASK } from '@quarterdeck/base';
import {
  JsonObject,
  type Run,
  type RunReport,
  type SessionResult,
  SessionStatus,
  Usage,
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
import type { Sessions } from './sessions.js';
import { hasCompleted, isOver, type TurnState } from './turn-state.js';

export const TurnReply = z.object({
  session_id: z.string(),
  run_id: z.string().optional(),
  status: SessionStatus.optional(),
  status_reason: z.string().optional(),
  result_text: z.string().optional(),
  result_data: JsonObject.nullable().optional(),
  next_offset: z.int().optional(),
  usage: Usage.optional(),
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

/** A turn's result, or why there is none. */
export async function replyFor(
  sessions: Sessions,
  turn: TurnState,
  { services, signal }: FacadeCall,
  { part = 'text', offset = 0, maxBytes = PAGE_BYTES }: ResultPage = {},
): Promise<Outcome<TurnReply>> {
  const { session, run, status, reason } = turn;
  const subject = `Session ${session.session_id}`;
  const state = { session_id: session.session_id, run_id: run?.run_id, status };
  if (!isOver(turn)) {
    return warning(
      `${subject} is still ${status}, and the work goes on. Call get_agent_session_result with timeout_seconds to wait for it. ${reason ?? ''}`.trim(),
      { ...state, status_reason: reason },
    );
  }

  const whole = await sessions.reportOf(turn, signal);
  const { redactor } = services;
  const report = {
    // Masked before it is paged, since a secret that spans two pages would not be recognised.
    result:
      whole.result &&
      redactor.maskFields({ ...whole.result, result_data: withScriptErrorsMasked(whole.result.result_data) }),
    usage: whole.usage,
    worktree: whole.worktree && (await trueWorktree(whole.worktree, session.session_id, services)),
    denied: whole.denied?.map((request) => redactor.mask(request, { maxLength: 300 })),
  };
  const facts = factsOf(report, maxBytes * LIST_SHARE);
  const noResult = (code: 'upstream' | 'conflict', message: string): Outcome<TurnReply> =>
    failed(new AppError(code, message + facts.note, { hint: nextStep({ ...run, ...whole }, status) }), {
      ...state,
      ...facts.fields,
    });
  if (!hasCompleted(turn)) {
    if (status === 'stopped') return noResult('conflict', `${subject} was stopped before it answered.`);
    return noResult('upstream', `${subject} failed${reason ? `: ${reason}` : '.'}`);
  }
  if (!report.result)
    return noResult('upstream', `${subject} ended its turn, but the coordinator gives no result for it.`);

  const room = Math.max(maxBytes / 4, maxBytes - jsonBytes(facts.fields));
  const page = pageOfResult(report.result, { part, offset, maxBytes: Math.floor(room) });
  const note = facts.note + page.note;
  return (note ? warning : ok)(`${subject} answered.${note}`, { ...state, ...facts.fields, ...page.fields });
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

function factsOf({ usage, worktree, denied }: RunReport, maxListBytes: number): Part {
  const leading = (list: string[]): string[] => list.slice(0, countThatFits(list, maxListBytes));
  const refused = denied ?? [];
  const changed = worktree?.changed_files ?? [];
  const [shownRefused, shownChanged] = [leading(refused), leading(changed)];
  const notes = [
    refused.length > 0 &&
      ` Its blueprint's permissions denied ${countOf(refused.length, 'request')}, so the work may be incomplete.`,
    shownRefused.length < refused.length && ` Showing the first ${shownRefused.length}.`,
    shownChanged.length < changed.length &&
      ` Showing ${shownChanged.length} of ${changed.length} changed files; git in the worktree has all.`,
  ];
  return {
    fields: {
      usage: usage ?? undefined,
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
