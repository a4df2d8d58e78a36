// A log as masked lines, newest first. Nothing about a line depends on the page or the file that it came in.
import type { Redactor } from '@quarterdeck/base';
import { type ByteSource, pagesBackwards } from '@quarterdeck/supervisord-client';
import type { Clock } from '../time/clock.js';
import { timeOfLine } from './line-times.js';
import { maskPassage } from './masking.js';

export interface Line {
  text: string;
  /** Offsets in the log's files taken as one. */
  start: number;
  end: number;
  /** It is only a part of a line that is too long to hold, and has "…" where it is cut. */
  isPart?: boolean;
  /** Epoch seconds: its own time, or that of the dated line before it. */
  time?: number;
  hasOwnTime?: boolean;
}

/**
 * No stack trace is longer, so a line further than this from a dated one has no time to go by.
 * @limit How far back a log line without a time looks for a dated line, with `since`.
 */
const DATING_BYTES = 256 * 1024;

/** Holds one page at a time. With a clock, the lines have their times. */
export function linesBackwards(
  source: ByteSource,
  size: number,
  { redactor, clock, pageBytes }: { redactor: Redactor; clock?: Clock; pageBytes?: number },
): AsyncGenerator<Line[]> {
  const pages = maskedPages(source, size, redactor, pageBytes);
  return clock ? withTimes(pages, clock) : pages;
}

async function* maskedPages(
  source: ByteSource,
  size: number,
  redactor: Redactor,
  pageBytes: number | undefined,
): AsyncGenerator<Line[]> {
  for await (const page of pagesBackwards(source, size, pageBytes)) {
    const lines = maskPassage(page, redactor).map((text, index): Line => ({
      text,
      start: page.offsets[index]!,
      end: page.offsets[index + 1]!,
    }));
    const [first, last] = [lines[0]!, lines.at(-1)!];
    if (page.isCutAtStart) Object.assign(first, { text: `…${first.text}`, isPart: true });
    if (page.isCutAtEnd) Object.assign(last, { text: `${last.text}…`, isPart: true });
    yield lines.reverse();
  }
}

/** A line without a time is held back until the dated line before it has been read. */
async function* withTimes(pages: AsyncGenerator<Line[]>, clock: Clock): AsyncGenerator<Line[]> {
  let undated: Line[] = [];
  for await (const page of pages) {
    const ready: Line[] = [];
    for (const line of page) {
      undated.push(line);
      const time = timeOfLine(line.text, clock);
      if (time === undefined) continue;
      line.hasOwnTime = true;
      for (const each of undated) {
        if (each.start - line.end < DATING_BYTES) each.time = time;
        ready.push(each);
      }
      undated = [];
    }
    const isFar = ({ start }: Line): boolean => start - page.at(-1)!.start >= DATING_BYTES;
    yield [...ready, ...undated.filter(isFar)];
    undated = undated.filter((line) => !isFar(line));
  }
  yield undated;
}
