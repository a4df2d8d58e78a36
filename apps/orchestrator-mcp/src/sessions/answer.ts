import { JsonObject, type SessionResult, SessionStatus } from '@quarterdeck/coordinator-client';
import {
  failed,
  jsonBytes,
  ok,
  type Outcome,
  PAGE_BYTES,
  pageOfText,
  type ToolContext,
  ToolError,
  warning,
} from '@quarterdeck/mcp-core';
import * as z from 'zod';
import type { Services } from '../services.js';
import { resultOf } from './turn-result.js';
import { isUnderWay, type Turn } from './turn-state.js';

export const Answer = z.object({
  session_id: z.string(),
  run_id: z.string().optional(),
  status: SessionStatus.optional(),
  result_text: z.string().optional(),
  result_data: JsonObject.nullable().optional(),
  next_offset: z.int().optional(),
});
export type Answer = z.output<typeof Answer>;

export interface AnswerPage {
  part: 'text' | 'data';
  offset: number;
}

/** Larger structured results would crowd out the text, so they are read in pages of JSON. */
const MAX_INLINE_DATA_BYTES = 24_000;

/** A turn's result, or why there is none. */
export async function answerOf(
  turn: Turn,
  context: ToolContext<Services>,
  page: AnswerPage = { part: 'text', offset: 0 },
): Promise<Outcome<Answer>> {
  const { services, signal } = context;
  const { session, run, status, reason } = turn;
  const subject = `Session ${session.session_id}`;
  const facts = { session_id: session.session_id, run_id: run?.run_id, status };
  const noResult = (code: 'upstream' | 'conflict', message: string): Outcome<Answer> =>
    failed(
      new ToolError(code, message, {
        hint: 'It may have done part of the work. Continue with resume_agent_session, or start a new session.',
      }),
      facts,
    );

  // A process that is stopped or dies after its turn has still answered.
  const hasCompleted = run
    ? run.status === 'completed' && !run.error
    : status === 'finished' || status === 'idle';
  if (!hasCompleted) {
    if (isUnderWay(status)) {
      return warning(
        `${subject} is still ${status}. ${reason ?? 'The work goes on.'} Call get_agent_session_result with timeout_seconds to wait for it.`,
        facts,
      );
    }
    if (status === 'stopped') return noResult('conflict', `${subject} was stopped before it answered.`);
    return noResult('upstream', `${subject} failed${reason ? `: ${reason}` : '.'}`);
  }
  const result = await resultOf(await context.services.coordinatorFor(context), turn, signal);
  if (!result)
    return noResult('upstream', `${subject} ended its turn, but the coordinator gives no result for it.`);

  // Masked before it is cut, since a secret that spans two pages would not be recognised.
  const { fields, note } = pageOfResult(services.redactor.cleanDeep(result), page);
  return (note ? warning : ok)(`${subject} answered.${note}`, { ...facts, ...fields });
}

function pageOfResult(
  { result_text, result_data }: SessionResult,
  { part, offset }: AnswerPage,
): { fields: Partial<Answer>; note: string } {
  const isOversized = jsonBytes(result_data) > MAX_INLINE_DATA_BYTES;
  const inline = part === 'text' && !isOversized ? result_data : null;
  const whole = part === 'data' ? JSON.stringify(result_data) : (result_text ?? '');
  const { text, next_offset, note } = pageOfText(whole, offset, PAGE_BYTES - jsonBytes(inline));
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
