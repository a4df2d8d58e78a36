import { cutBelow, isDeeperThan, MAX_VALUE_DEPTH } from '@quarterdeck/base';

/** A document holds a user's values a few levels down, as a report holds `result.result_data`. */
const MAX_DOCUMENT_DEPTH = MAX_VALUE_DEPTH + 5;

const LEFT_OUT = `(Left out: the stored value is nested more than ${MAX_VALUE_DEPTH} levels deep.)`;

export function toJson(value: unknown): string | null {
  return value === null || value === undefined ? null : JSON.stringify(value);
}

/**
 * Reads a document that was validated before it was stored. Older versions stored any nesting, which no
 * reply can carry, so a note stands in for what lies too deep. The row itself stays whole.
 */
export function fromJson<T>(text: string): T;
export function fromJson<T>(text: string | null): T | null;
export function fromJson<T>(text: string | null): T | null {
  if (text === null) return null;
  const value: unknown = JSON.parse(text);
  return (
    isDeeperThan(MAX_DOCUMENT_DEPTH, value) ? cutBelow(MAX_DOCUMENT_DEPTH, value, LEFT_OUT) : value
  ) as T;
}

/** Whether `fromJson` would leave a part out. */
export const isTooDeep = (text: string): boolean => isDeeperThan(MAX_DOCUMENT_DEPTH, JSON.parse(text));
