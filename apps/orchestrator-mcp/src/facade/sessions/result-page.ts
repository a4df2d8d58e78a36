import type { JsonObject, SessionResult } from '@quarterdeck/coordinator-protocol';
import { jsonBytes, pageOfText } from '@quarterdeck/mcp-core';

export interface ResultPage {
  part?: 'text' | 'data';
  offset?: number;
  /** How much of a reply this answer may take. */
  maxBytes?: number;
}

/** Larger structured results would crowd out the text, so they are read in pages of JSON. */
const INLINE_DATA_SHARE = 3 / 4;

export function pageOfResult(
  { result_text, result_data }: SessionResult,
  { part, offset, maxBytes }: Required<ResultPage>,
): { fields: { result_text: string; result_data: JsonObject | null; next_offset?: number }; note: string } {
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
