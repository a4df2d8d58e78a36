import { cutBelow, MAX_MESSAGE_DEPTH, parseJson } from '@quarterdeck/base';
import type { StoredItem } from './schema.js';

const TOO_DEEP = '(nested too deeply to show)';

/**
 * Earlier versions stored a model's arguments however deep they were, and serialising those overflows the stack.
 * Such an item is read without its deepest part. The row stays as it is.
 */
export function readStoredItem(text: string): StoredItem {
  return (parseJson(text) ?? cutBelow(MAX_MESSAGE_DEPTH, JSON.parse(text), TOO_DEEP)) as StoredItem;
}
