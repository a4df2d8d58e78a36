import { AppError } from './errors.js';

/** @limit Levels of nesting in a tool's arguments, a run's parameters or a script's result. A deeper value is refused. */
export const MAX_VALUE_DEPTH = 100;
/** @limit Levels of nesting in a whole message, with the envelopes around its values. A deeper one is refused. */
export const MAX_MESSAGE_DEPTH = 200;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  const items: unknown[] = Array.isArray(value) ? value : Object.values(value);
  return levels === 0 || items.some((item) => isDeeperThan(levels - 1, item));
}

/** A copy of a JSON value in which `note` stands for each list or object below this many levels. */
export function cutBelow(levels: number, value: unknown, note: string): unknown {
  if (!Array.isArray(value) && !isRecord(value)) return value;
  if (levels === 0) return note;
  const cut = (item: unknown): unknown => cutBelow(levels - 1, item, note);
  if (Array.isArray(value)) return value.map(cut);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, cut(item)]));
}

export function nestedTooDeeply(subject: string, levels: number): AppError {
  return new AppError('invalid_input', `${subject} is nested more than ${levels} levels deep.`, {
    hint: 'Send a flatter value.',
    reason: 'too_deep',
  });
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** Counts brackets in the text, since parsing megabytes of them first would take a hundred times the memory. */
function nestsDeeperThan(levels: number, text: string): boolean {
  for (let at = 0, depth = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') at = closingQuote(text, at);
    else if (char === ']' || char === '}') depth--;
    else if ((char === '[' || char === '{') && ++depth > levels) return true;
  }
  return false;
}

/**
 * Parses JSON from outside. Whatever walks a value later, even `JSON.stringify`, overflows the stack on a
 * deep one, so nesting is limited here. The error's reason is `too_deep` or `not_json`.
 *
 * @example readJson(text, 'The body')
 */
export function readJson(text: string, subject: string, levels = MAX_MESSAGE_DEPTH): unknown {
  if (nestsDeeperThan(levels, text)) throw nestedTooDeeply(subject, levels);
  try {
    return JSON.parse(text) as unknown;
  } catch (cause) {
    throw new AppError('invalid_input', `${subject} is not JSON.`, {
      hint: 'Correct it and send it again.',
      reason: 'not_json',
      cause,
    });
  }
}

/** The parsed value, or undefined for what `readJson` refuses. */
export function parseJson(text: string, levels = MAX_MESSAGE_DEPTH): unknown {
  try {
    return readJson(text, 'The text', levels);
  } catch {
    return undefined;
  }
}

/**
 * A copy of a JSON value with every string value changed, and with `changeKey` every key. `change` is also
 * given the name of the field that holds the string or its list.
 */
export function mapStrings<T>(
  value: T,
  change: (text: string, field: string) => string,
  changeKey = (key: string): string => key,
): T {
  const copy = (item: unknown, field: string): unknown => {
    if (typeof item === 'string') return change(item, field);
    if (Array.isArray(item)) return item.map((member: unknown) => copy(member, field));
    if (!isRecord(item)) return item;
    return Object.fromEntries(
      Object.entries(item).map(([key, member]) => [changeKey(key), copy(member, key)]),
    );
  };
  return copy(value, '') as T;
}
