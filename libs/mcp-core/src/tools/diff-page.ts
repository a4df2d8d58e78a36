import { type Redactor, withControlsVisible } from '@quarterdeck/base';
import { jsonBytes, pageOfText } from './paging.js';

/** What every reply is cleared of. Removing an escape sequence would hide the words inside it from a reviewer. */
const REMOVED_FROM_REPLIES = /(?![\t\n]|\r\n)[\p{Cc}\ufffe\uffff]/gu;

export const withEscapesSpelledOut = (text: string): string =>
  text.replace(REMOVED_FROM_REPLIES, withControlsVisible);

/** How far to each side of a page's end a secret is looked for. */
const NEARBY = 4096;

/** A page ends after a line if it can, and never inside a character, a CRLF or a configured secret. */
function cleanEndOf(part: string, limit: number, show: (text: string) => string): number {
  const lineEnd = part.lastIndexOf('\n', limit - 1) + 1;
  for (let end = lineEnd > limit / 2 ? lineEnd : limit; end > 0; end--) {
    const [before, after] = [part.slice(Math.max(0, end - NEARBY), end), part.slice(end, end + NEARBY)];
    if (!/[\ud800-\udbff]$/.test(before) && show(before) + show(after) === show(before + after)) return end;
  }
  return limit;
}

/**
 * The beginning of `part` that fits a reply, and how many of its characters that covers. `isLast` says that
 * the diff ends where the part does.
 */
export function pageOfDiff(
  part: string,
  isLast: boolean,
  maxBytes: number,
  redactor: Redactor,
): { text: string; length: number; isSpelledOut: boolean } {
  const show = (text: string): string => redactor.mask(withEscapesSpelledOut(text));
  // What lies across the part's own end cannot be recognised, so a page keeps away from there.
  const usable = isLast ? part : part.slice(0, Math.ceil((part.length * 3) / 4));
  // The page is measured as it is shown, which may be longer than it is stored.
  for (let room = maxBytes; ; room = Math.floor(room * 0.8)) {
    const { length } = pageOfText(usable, 0, room).text;
    const page = length === part.length ? part : part.slice(0, cleanEndOf(part, length, show));
    const text = show(page);
    if (jsonBytes(text) <= maxBytes)
      return { text, length: page.length, isSpelledOut: withEscapesSpelledOut(page) !== page };
  }
}
