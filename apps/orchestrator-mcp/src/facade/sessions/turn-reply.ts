import { AppError } from '@quarterdeck/base';
import { JsonObject, type SessionResult, SessionStatus } from '@quarterdeck/coordinator-protocol';
import { failed, jsonBytes, ok, type Outcome, PAGE_BYTES, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import type { FacadeCall } from '../define-tool.js';
import { awaitsMerge } from '../worktrees/record.js';
import { describeFailure, isStale } from '../worktrees/verdict.js';
import { withScriptErrorsMasked } from './event-text.js';
import { lastWordsOf } from './last-words.js';
import {
  AFTER_CHANGES,
  AFTER_DOUBTFUL_CHANGES,
  AFTER_FAILED_CHECK,
  AFTER_FAILED_CHECK_WITHOUT_WORK,
  AFTER_LIMIT,
  nextStep,
} from './next-step.js';
import { pageOfResult, type ResultPage } from './result-page.js';
import { SessionFacts, sessionFactsOf } from './session-facts.js';
import type { Sessions } from './sessions.js';
import { LIST_SHARE, TurnFacts, turnFactsOf } from './turn-facts.js';
import { awaitedBy, hasCompleted, isFinal, isOver, type TurnState } from './turn-state.js';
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
  ...TurnFacts.shape,
});
export type TurnReply = z.output<typeof TurnReply>;

/** The coordinator names the limit at which it stopped a run. */
const NAMES_A_LIMIT = /\bmax_(cost_usd|tokens)\b/;

/** A turn's result, or why there is none. */
export async function replyFor(
  sessions: Pick<Sessions, 'coordinator' | 'reportOf' | 'events'>,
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
  // Masked before it is paged, since a secret that spans two pages would not be recognised.
  const result =
    whole.result &&
    redactor.maskFields({ ...whole.result, result_data: withScriptErrorsMasked(whole.result.result_data) });
  const stale =
    whole.check?.passed && !turn.hasJustEnded && !whole.check.stale
      ? await isStale(sessions.coordinator, session, whole.check, signal)
      : Boolean(whole.check?.stale);
  const warnings = [...(whole.warnings ?? []), ...unpricedWarning(session)];
  const ofSession = sessionFactsOf(
    { ...turn, run: run && { ...run, warnings } },
    redactor,
    maxBytes * LIST_SHARE,
  );
  const ofTurn = await turnFactsOf(turn, { ...whole, stale }, services, maxBytes);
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
    const said = result?.result_text || redactor.mask(await lastWordsOf(sessions, turn, signal));
    const page = said
      ? pageOfResult({ result_text: said, result_data: null }, { part, offset, maxBytes: room })
      : undefined;
    const saidNote = page ? ` result_text is what it had said by then.${page.note}` : '';
    const message = `${subject} was stopped at a limit. ${reason}${saidNote}${factsNote}`;
    const error = new AppError('limit_exceeded', message, { hint: AFTER_LIMIT });
    return failed(error, { ...state, ...page?.fields, ...facts });
  }
  if (facts.check?.passed === false) {
    const claim = result && pageOfResult(result, { part, offset, maxBytes: room });
    const claimNote = claim ? ` result_text is only the agent's claim.${claim.note}` : '';
    // A repair turn may have failed for a reason of its own.
    const cause = reason ? ` ${reason}` : '';
    const message = `${subject} failed its check (${describeFailure(facts.check)}).${claimNote}${factsNote}${cause}`;
    const error = new AppError('upstream', message, {
      hint: whole.worktree?.removed ? AFTER_FAILED_CHECK_WITHOUT_WORK : AFTER_FAILED_CHECK,
    });
    return failed(error, { ...state, ...facts, ...claim?.fields });
  }
  if (!hasCompleted(turn)) return noResult('upstream', `${subject} failed${reason ? `: ${reason}` : '.'}`);
  if (!result)
    return noResult('upstream', `${subject} ended its turn, but the coordinator gives no result for it.`);

  const page = pageOfResult(result, { part, offset, maxBytes: room });
  const { ending, caveat } = endingOf(turn, result);
  const note = caveat + factsNote + page.note;
  const passed = facts.check?.passed && stale === false ? ' Its check passed.' : '';
  const next =
    isFinal(turn) && awaitsMerge(facts.worktree)
      ? ` ${warnings.length > 0 ? AFTER_DOUBTFUL_CHANGES : AFTER_CHANGES}`
      : '';
  return (note ? warning : ok)(`${subject} ${ending}.${passed}${note}${next}`, {
    ...state,
    ...facts,
    ...page.fields,
  });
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
