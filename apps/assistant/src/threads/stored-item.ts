import { isRecord, MAX_MESSAGE_DEPTH, parseJson } from '@quarterdeck/base';
import type { StoredItem } from './schema.js';

const TOO_DEEP = '(nested too deeply to show)';

function cutBelow(levels: number, value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (levels === 0) return TOO_DEEP;
  if (!isRecord(value)) return (value as unknown[]).map((item) => cutBelow(levels - 1, item));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, cutBelow(levels - 1, item)]));
}

/**
 * Earlier versions stored a model's arguments however deep they were, and serialising those overflows the stack.
 * Such an item is read without its deepest part. The row stays as it is.
 */
export function readStoredItem(text: string): StoredItem {
  return (parseJson(text) ?? cutBelow(MAX_MESSAGE_DEPTH, JSON.parse(text))) as StoredItem;
}
