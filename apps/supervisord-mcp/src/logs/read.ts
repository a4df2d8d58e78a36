import { AppError, clip, type Redactor, withRetries } from '@quarterdeck/base';
import { countThatFits } from '@quarterdeck/mcp-core';
import {
  cursorBeforeLog,
  cursorIn,
  type Excerpt,
  excerptAfter,
  excerptBefore,
  FAULTS,
  lastExcerpt,
  type Log,
  type ProcessInfo,
  type Stream,
  wasReplaced,
} from '@quarterdeck/supervisord-client';
import { maskPassage } from './masking.js';
import { type Dating, lastDatedLines } from './read-dated.js';
import { isLogFault, type LogAccess, openLog, whyNoLog } from './source.js';

export interface LogQuery {
  stream: Stream;
  lines: number;
  /** How many of the newest lines to leave out. */
  offset: number;
  cursor?: string;
  /** A cursor at which the log is taken to end. */
  before?: string;
  /** Gives the lines their times. It does not apply after a cursor. */
  dating?: Dating;
  /** Also gives more lines than fit into one reply. */
  isUnbounded?: boolean;
}

export interface LogPage {
  stream: Stream;
  lines: string[];
  /** With `dating`, the time of each line. */
  times?: (number | undefined)[];
  /** Absent where no log is kept. */
  cursor?: string;
  nextOffset?: number;
  /** Ways in which this is not simply what was asked for. */
  warnings: string[];
  hasNewer?: boolean;
  /** Whether lines between the given cursor and these are lost. */
  gap?: 'certain' | 'possible';
}

/** @limit Characters of a line in `get_logs`. A longer one is cut. */
const MAX_LINE_LENGTH = 8000;
const MAX_ATTEMPTS = 5;
const GAP_NOTES = {
  certain: 'The log was rotated or cleared: lines between the cursor and these are missing.',
  possible: 'The log was empty at the cursor: if it has been rotated since, lines before these are missing.',
};
const GONE_NOTE = 'The log was rotated or cleared: the lines before that cursor are out of reach.';

/** A page of a process's log, or without a process of the daemon's own. */
export async function readLog(
  daemon: LogAccess,
  process: ProcessInfo | undefined,
  query: LogQuery,
  signal: AbortSignal,
): Promise<LogPage> {
  const isJoined =
    query.stream === 'stderr' && process?.logFiles.stderr === '' && process.logFiles.stdout !== '';
  const stream = isJoined ? 'stdout' : query.stream;
  const nothing = (why: string): LogPage => ({ stream, lines: [], warnings: [why] });
  const absence = process && whyNoLog(process, stream);
  if (absence) return nothing(absence);
  try {
    const page = await readUnmixed(
      () => openLog(daemon, process, stream, signal),
      { ...query, stream },
      daemon.redactor,
    );
    if (isJoined) {
      page.warnings.unshift(
        'This is stdout, as stderr has no log of its own: the streams are joined (redirect_stderr), or stderr is discarded.',
      );
    }
    if (
      !process &&
      !query.cursor &&
      !query.before &&
      !query.dating &&
      query.offset === 0 &&
      page.lines.length === 0
    )
      page.warnings.push('It is empty: just rotated, or logfile under [supervisord] is a device.');
    return page;
  } catch (error) {
    if (!isLogFault(error)) throw error;
    if (!process)
      return nothing(
        'The daemon keeps no log file that it can read; read the log of its container or service.',
      );
    const file = process.logFiles[stream];
    if (error.faultCode === FAULTS.NO_FILE) {
      const cursor = query.cursor ?? query.before ?? cursorBeforeLog();
      return { ...nothing(`${file} does not exist; '${process.name}' may never have run.`), cursor };
    }
    throw new AppError('upstream', `supervisord cannot read ${file}.`, {
      hint: "Check that it is a regular file which the daemon's user may read.",
    });
  }
}

/** A page takes the API several requests. A rotation between two of them would mix two files. */
async function readUnmixed(open: () => Promise<Log>, query: LogQuery, redactor: Redactor): Promise<LogPage> {
  const attempt = async (): Promise<LogPage | undefined> => {
    const log = await open();
    try {
      const page = await readPage(log, query, redactor);
      const anchor =
        page.gap === 'certain' || page.lines.length === 0 ? undefined : (query.cursor ?? query.before);
      return (await wasReplaced(log, anchor)) ? undefined : page;
    } finally {
      await log.close();
    }
  };
  const page = await withRetries(attempt, {
    attempts: MAX_ATTEMPTS,
    initialDelayMs: 0,
    retryError: () => false,
    retryResult: (result) => !result,
  });
  if (page) return page;
  throw new AppError('unavailable', 'The log is rotated faster than it can be read.', {
    hint: 'Try again, or raise its logfile_maxbytes.',
  });
}

/** The masked lines that a page is cut from. */
async function findLines(
  log: Log,
  { lines: count, cursor, before, dating }: Pick<LogQuery, 'lines' | 'cursor' | 'before' | 'dating'>,
  redactor: Redactor,
): Promise<Omit<Excerpt, 'before' | 'after'> & Pick<LogPage, 'times'> & { doubts?: string[] }> {
  if (cursor || !dating) {
    const found = cursor
      ? await excerptAfter(log, cursor, count)
      : await (before ? excerptBefore(log, before, count) : lastExcerpt(log, count));
    return { ...found, lines: maskPassage(found, redactor) };
  }
  const { lines, size, ...found } = await lastDatedLines(log, count, dating, redactor);
  return {
    ...found,
    lines: lines.map(({ text }) => text),
    times: lines.map(({ time }) => time),
    cursorAfter: () => cursorIn(log.current, size),
  };
}

async function readPage(
  log: Log,
  { stream, lines: count, offset, cursor, before, dating, isUnbounded }: LogQuery,
  redactor: Redactor,
): Promise<LogPage> {
  const found = await findLines(log, { lines: count + offset, cursor, before, dating }, redactor);
  const masked = found.lines.slice(0, Math.max(0, found.lines.length - offset));
  const wanted = masked.map((text) => clip(text, MAX_LINE_LENGTH));
  const fitting = isUnbounded ? wanted.length : countThatFits(cursor ? wanted : wanted.toReversed());
  const isCut = fitting < wanted.length;
  const lines = cursor ? wanted.slice(0, fitting) : wanted.slice(wanted.length - fitting);
  const { skippedBytes = 0 } = log.current;

  const warnings = [
    found.gap && (before ? GONE_NOTE : GAP_NOTES[found.gap]),
    ...(found.doubts ?? []),
    found.hitLimit && 'Reading went as far back as it can; search_logs reaches older output.',
    isCut && `Only ${fitting} lines fit into one reply.`,
    masked.some((text) => text.length > MAX_LINE_LENGTH) &&
      `Lines are cut at ${MAX_LINE_LENGTH} characters, marked with "…".`,
    skippedBytes > 0 &&
      `Much of this log is not UTF-8: ${skippedBytes} bytes were left unread and show as \ufffd.`,
  ].filter((note) => typeof note === 'string');
  const hasMore = isCut || (found.hasMore && !found.hitLimit);
  return {
    stream,
    lines,
    times: found.times?.slice(wanted.length - fitting, wanted.length),
    warnings,
    gap: found.gap,
    cursor: await found.cursorAfter(fitting),
    ...(cursor ? { hasNewer: hasMore } : hasMore && { nextOffset: offset + lines.length }),
  };
}
