import type { Redactor } from '@quarterdeck/base';
import { pageOfText } from '@quarterdeck/mcp-core';
import { withControlsVisible } from '../sessions/requests.js';

/** What every reply is cleared of. Removing an escape sequence would hide the words inside it from a reviewer. */
const REMOVED_FROM_REPLIES = /(?![\t\n]|\r\n)[\p{Cc}\ufffe\uffff]/gu;

export const withEscapesSpelledOut = (text: string): string =>
  text.replace(REMOVED_FROM_REPLIES, withControlsVisible);

/** A page ends after a line if it can, and never inside a character, a CRLF or a configured secret. */
function cleanEndOf(page: string, redactor: Redactor): number {
  const lineEnd = page.lastIndexOf('\n') + 1;
  const end = lineEnd > page.length / 2 ? lineEnd : page.replace(/[\r\ud800-\udbff]$/, '').length;
  return end - redactor.fragmentsIn(page.slice(0, end)).atEnd || end;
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
  // The page is measured as it is shown, which may be longer than it is stored.
  for (let room = maxBytes; ; room = Math.floor(room * 0.8)) {
    const fitting = pageOfText(part, 0, room).text;
    const isWhole = isLast && fitting.length === part.length;
    const page = isWhole ? part : fitting.slice(0, cleanEndOf(fitting, redactor));
    const spelledOut = withEscapesSpelledOut(page);
    const text = redactor.mask(spelledOut);
    if (pageOfText(text, 0, maxBytes).next_offset === undefined)
      return { text, length: page.length, isSpelledOut: spelledOut !== page };
  }
}
