import { createHash } from 'node:crypto';
import { AppError, stripTerminalEscapes } from '@quarterdeck/base';
import type { LogFile } from './log-file.js';

/** All that reading lines needs, so that a rotated backup or the daemon's own log can serve too. */
export type ByteSource = Pick<LogFile, 'size' | 'read'>;

interface LogLine {
  text: string;
  start: number;
  /** False for a line that has no line end, or whose end was not read. */
  isComplete: boolean;
  /** The offset just after the line and its line end. */
  end: number;
}

interface LogLines {
  lines: LogLine[];
  /** Where reading stopped. */
  end: number;
  /** Whether the file has lines beyond these, in the direction of reading. */
  hasMore: boolean;
  /** The scan reached its limit before it had the lines asked for. */
  hitLimit: boolean;
  /** The cursor's place is gone, so reading began at the top of the new file. */
  rotated: boolean;
}

/** Lines with the text around them, which tells whether a secret reaches beyond the lines. */
export interface Passage {
  /** Unless it ends with a line end, the first line continues it. Without any, that line's start is unknown. */
  before: string;
  lines: string[];
  /** The rest of the last line, and perhaps later ones. Without a line end in it, that line's end is unknown. */
  after: string;
}

interface Page extends Passage {
  /** The offset of each line, and then that of the page's end. */
  offsets: number[];
  /** Whether the first line lacks its start, and the last its end, for being longer than `MAX_LINE_BYTES`. */
  isCutAtStart: boolean;
  isCutAtEnd: boolean;
}

const PLACE = /^(\d{1,15})-[\da-f]{12}$/;
const NEWLINE = 0x0a;
/** Larger reads cost the daemon more than proportionally. */
const MAX_PAGE = 256 * 1024;
/** @limit How far from the end of a log `offset` reaches. */
const MAX_SCAN_BYTES = 8 * 1024 * 1024;
const FINGERPRINT_BYTES = 256;
/**
 * How far the text around a passage is read, in each direction. It is longer than a token or a private key.
 * @limit How far around a page of a log a secret that it cuts, or a private key's marker, is looked for.
 */
export const CONTEXT_BYTES = 16 * 1024;
/**
 * Memory holds one line at a time, so a longer one comes in parts.
 * @limit A log line that is searched whole. A longer one is matched in parts, with a warning.
 */
export const MAX_LINE_BYTES = 4 * 1024 * 1024;
const BASE64_RUN = /(?<![A-Za-z\d+/=])[A-Za-z\d+/=]{60}/;
const BASE64_LINE = /^\s*[A-Za-z\d+/=]+\s*$/;
/** The top of any file. */
export const TOP_CURSOR = formatCursor(0, Buffer.alloc(0));

/** The last `count` lines, oldest first. The cost depends on those lines, not on the file's size. */
export async function lastLines(file: ByteSource, count: number): Promise<LogLines & { before?: Buffer }> {
  const end = await file.size();
  const pages: Buffer[] = [];
  let start = end;
  let breaks = 0;
  for (
    let length = firstPage(count);
    start > 0 && breaks <= count && end - start < MAX_SCAN_BYTES;
    length *= 2
  ) {
    const page = await file.read(Math.max(0, start - Math.min(length, MAX_PAGE)), start);
    pages.unshift(page);
    start -= page.length;
    breaks += countBreaks(page);
  }
  const bytes = Buffer.concat(pages);
  const all = split(bytes, start);
  // The first entry is the end of a line that began earlier. It is shown only if there is no other.
  const whole = start > 0 && all.length > 1 ? all.slice(1) : all;
  const hitLimit = start > 0 && (whole.length < count || all.length === 1);
  const lines = whole.slice(-count);
  const skipped = (lines[0]?.start ?? start) - start;
  return {
    lines,
    before: skipped > 0 ? bytes.subarray(0, skipped).subarray(-FINGERPRINT_BYTES) : undefined,
    end,
    hasMore: start > 0 || whole.length > count,
    hitLimit,
    rotated: false,
  };
}

/** Up to `count` lines that follow a cursor. A line still being written comes in two parts, none twice. */
export async function linesAfter(file: ByteSource, cursor: string, count: number): Promise<LogLines> {
  const place = offsetOf(cursor);
  const size = await file.size();
  const before = place <= size ? await bytesBefore(file, place) : undefined;
  const rotated = !before || formatCursor(place, before) !== cursor;
  const start = rotated ? 0 : place;
  const pages: Buffer[] = [];
  let end = start;
  let breaks = 0;
  for (
    let length = firstPage(count);
    end < size && breaks <= count && end - start < MAX_SCAN_BYTES;
    length *= 2
  ) {
    const page = await file.read(end, Math.min(size, end + Math.min(length, MAX_PAGE)));
    pages.push(page);
    end += page.length;
    breaks += countBreaks(page);
  }
  const all = split(Buffer.concat(pages), start);
  if (end < size && all.length > 1) all.pop();
  const beganMidLine = !rotated && start > 0 && before.at(-1) !== NEWLINE;
  if (beganMidLine && all[0]?.text === '') all.shift();
  const lines = all.slice(0, count);
  const reached = lines.at(-1)?.end ?? end;
  return { lines, end: reached, hasMore: reached < size, hitLimit: false, rotated };
}

/** These lines of the file, which has `size` bytes, with the text around them. `known` spares a read of what precedes them. */
export async function passageOf(
  file: ByteSource,
  lines: LogLine[],
  size: number,
  known?: Buffer,
): Promise<Passage> {
  const [first, last] = [lines[0], lines.at(-1)];
  if (!first || !last) return { before: '', lines: [], after: '' };
  const texts = lines.map(({ text }) => text);
  const near = known ?? (await bytesBefore(file, first.start));
  const isWide = mayBeInKey([near.toString(), ...texts]);
  const needsMore = (isWide || !near.includes(NEWLINE)) && near.length < first.start;
  const before = needsMore ? await file.read(Math.max(0, first.start - CONTEXT_BYTES), first.start) : near;
  const after =
    isWide || !last.isComplete ? await file.read(last.end, Math.min(size, last.end + CONTEXT_BYTES)) : '';
  return { before: before.toString(), lines: texts, after: (last.isComplete ? '\n' : '') + after.toString() };
}

/** Only the markers around base64 text tell whether it is a private key. Other text is spared those reads. */
function mayBeInKey(texts: string[]): boolean {
  return texts.map(stripTerminalEscapes).some((text) => BASE64_LINE.test(text) || BASE64_RUN.test(text));
}

/** An offset with a fingerprint of what precedes it, since a rotated file can regrow past the offset. */
export async function cursorAt(file: ByteSource, offset: number): Promise<string> {
  return formatCursor(offset, await bytesBefore(file, offset));
}

export async function holdsCursor(file: ByteSource, cursor: string): Promise<boolean> {
  const offset = offsetOf(cursor);
  return offset <= (await file.size()) && (await cursorAt(file, offset)) === cursor;
}

/** Pages of whole lines from the end to the top, each oldest first. */
export async function* pagesBackwards(
  file: ByteSource,
  size: number,
  pageBytes = MAX_PAGE,
): AsyncGenerator<Page> {
  // The bytes from `origin` on, so that none is read twice.
  let held = Buffer.alloc(0);
  let origin = size;
  const slice = (from: number, to: number): Buffer => held.subarray(Math.max(0, from - origin), to - origin);
  const holdFrom = async (offset: number): Promise<void> => {
    const pieces: Buffer[] = [held];
    while (origin > offset) {
      const from = Math.max(offset, origin - MAX_PAGE);
      pieces.unshift(await file.read(from, origin));
      origin = from;
    }
    if (pieces.length > 1) held = Buffer.concat(pieces);
  };
  const startOfPage = async (end: number, length: number): Promise<number> => {
    const from = Math.max(0, end - Math.min(length, MAX_LINE_BYTES));
    await holdFrom(Math.max(0, from - CONTEXT_BYTES));
    if (from === 0) return 0;
    const firstBreak = slice(from - 1, end - 1).indexOf(NEWLINE);
    if (firstBreak >= 0) return from + firstBreak;
    return length < MAX_LINE_BYTES ? startOfPage(end, length * 2) : from;
  };
  const isInLine = (offset: number): boolean => offset > 0 && held[offset - 1 - origin] !== NEWLINE;

  for (let end = size; end > 0;) {
    const start = await startOfPage(end, pageBytes);
    const lines = split(slice(start, end), start);
    yield {
      before: slice(start - CONTEXT_BYTES, start).toString(),
      lines: lines.map(({ text }) => text),
      after: (isInLine(end) ? '' : '\n') + slice(end, end + CONTEXT_BYTES).toString(),
      offsets: [...lines.map((line) => line.start), end],
      isCutAtStart: isInLine(start),
      isCutAtEnd: end < size && isInLine(end),
    };
    end = start;
    held = held.subarray(0, end + CONTEXT_BYTES - origin);
  }
}

export function offsetOf(cursor: string): number {
  const place = PLACE.exec(cursor)?.[1];
  if (place) return Number(place);
  throw new AppError('invalid_input', 'That is not a log cursor.', {
    hint: 'Pass the cursor of an earlier reply unchanged, or leave it out for the newest lines.',
  });
}

function bytesBefore(file: ByteSource, offset: number): Promise<Buffer> {
  return file.read(Math.max(0, offset - FINGERPRINT_BYTES), offset);
}

function formatCursor(offset: number, before: Buffer): string {
  // A half-written character reads differently once it is complete, so its bytes must not count.
  const stable = before.map((byte, index) => (index >= before.length - 3 ? Math.min(byte, 0x80) : byte));
  return `${offset}-${createHash('sha256').update(stable).digest('hex').slice(0, 12)}`;
}

function firstPage(count: number): number {
  return 1024 + count * 100;
}

function countBreaks(bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(NEWLINE); at !== -1; at = bytes.indexOf(NEWLINE, at + 1)) count++;
  return count;
}

function split(bytes: Buffer, origin: number): LogLine[] {
  const lines: LogLine[] = [];
  for (let start = 0; start < bytes.length;) {
    const end = bytes.indexOf(NEWLINE, start) + 1 || bytes.length;
    lines.push({
      text: bytes.toString('utf8', start, end).replace(/\r?\n$/, ''),
      start: origin + start,
      end: origin + end,
      isComplete: bytes[end - 1] === NEWLINE,
    });
    start = end;
  }
  return lines;
}
