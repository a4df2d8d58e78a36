// The end of a process's logs, as evidence. A log does not mark where a run begins.
import { clip, isAppError } from '@quarterdeck/base';
import { lastExcerpt, type Log, type ProcessInfo, type Stream } from '@quarterdeck/supervisord-client';
import { timeOfLine } from '../logs/line-times.js';
import { maskPassage } from '../logs/masking.js';
import { type LogAccess, openLog, whyNoLog } from '../logs/source.js';
import { type StackTrace, stackTracesIn } from '../logs/stack-traces.js';
import type { Clock } from '../time/clock.js';

interface OutputLine {
  stream: Stream;
  text: string;
  /** Whether it was written since the start in question. */
  run: 'this' | 'earlier' | 'unknown';
}

export interface Output {
  /** The last few of stdout, then of stderr. */
  lines: OutputLine[];
  /** Epoch seconds of the last write, if that can be told. */
  lastAt?: number;
  /** What the last stack trace says, unless it is provably an earlier run's or old. */
  exception?: OutputLine & { isAtEnd: boolean };
  /** What it says if it is an earlier run's. */
  earlierException?: string;
}

interface Run {
  /** Epoch seconds. */
  start: number;
  isFirst?: boolean;
  clock?: Clock;
}

/**
 * Enough for a stack trace, of which only a few lines are shown.
 * @limit The last lines of each log that a diagnosis reads. An older traceback is missed.
 */
const LINES_READ = 80;
const LINES_SHOWN = 5;
/** Node prints the error's fields and its own version after a trace. */
const EPILOGUE_LINES = 12;
/** File times come from a coarser clock, and the daemon logs a start just after it. */
const START_SLACK_SECONDS = 0.02;
const RECENT_SECONDS = 3600;

/** Both streams, as a warning on stderr must not hide a cause on stdout. An unreadable log is no failure. */
export async function readOutput(
  daemon: LogAccess,
  process: ProcessInfo,
  run: Run,
  signal: AbortSignal,
): Promise<Output> {
  const streams = await Promise.all(
    (['stdout', 'stderr'] as const).map(async (stream) =>
      describeStream(stream, await readEnd(daemon, process, stream, signal), process, run),
    ),
  );
  const written = streams.filter(({ lines }) => lines.length > 0);
  const times = written.flatMap(({ lastAt }) => lastAt ?? []);
  return {
    lines: written.flatMap(({ lines }) => lines),
    lastAt: times.length > 0 && times.length === written.length ? Math.max(...times) : undefined,
    exception: written.findLast(({ exception }) => exception)?.exception,
    earlierException: written.findLast(({ earlierException }) => earlierException)?.earlierException,
  };
}

interface LogEnd {
  texts: string[];
  changedAt?: number;
}

async function readEnd(
  daemon: LogAccess,
  process: ProcessInfo,
  stream: Stream,
  signal: AbortSignal,
): Promise<LogEnd> {
  if (whyNoLog(process, stream)) return { texts: [] };
  let log: Log | undefined;
  try {
    log = await openLog(daemon, process, stream, signal);
    const texts = maskPassage(await lastExcerpt(log, LINES_READ), daemon.redactor).map((text) =>
      clip(text, 300),
    );
    return { texts, changedAt: log.current.identity && log.current.identity.modifiedAt / 1000 };
  } catch (error) {
    if (!isAppError(error)) throw error;
    return { texts: [] };
  } finally {
    await log?.close();
  }
}

function describeStream(
  stream: Stream,
  { texts, changedAt }: LogEnd,
  process: ProcessInfo,
  { start, isFirst, clock }: Run,
): Output {
  const { now } = process.times;
  const stamps = texts.map((text) => (clock?.isKnown ? timeOfLine(text, clock) : undefined));
  // A program may log in another zone than the daemon's, so its times count only if the last falls into this run.
  const isInRun = (time: number | undefined): boolean =>
    time !== undefined && time >= Math.floor(start) && time < now + 5;
  const isDated = isInRun(stamps.findLast((time) => time !== undefined));
  const firstOfRun = isDated ? stamps.findIndex(isInRun) : -1;
  const lastEarlier = isDated
    ? stamps.findLastIndex((time, index) => time !== undefined && index < firstOfRun)
    : -1;
  const trace = stackTracesIn(texts).at(-1);
  const lastWrite = trace?.last === texts.length - 1 ? trace.first : texts.length - 1;
  const runOf = (index: number): OutputLine['run'] => {
    if ((changedAt !== undefined && changedAt < start - START_SLACK_SECONDS) || index <= lastEarlier)
      return 'earlier';
    // The file's last write counts, with all of a trace that it ends. A start in whole seconds may be a second later.
    const isLatest =
      changedAt !== undefined && changedAt >= start + Number(Number.isInteger(start)) && index >= lastWrite;
    return isFirst || isLatest || (isDated && index >= firstOfRun) ? 'this' : 'unknown';
  };
  const lines = texts.map((text, index) => ({ stream, text, run: runOf(index) }));
  const lastAt = changedAt ?? (isDated ? stamps.findLast((time) => time !== undefined) : undefined);

  const exception = trace && {
    stream,
    text: trace.summary,
    run: runOf(trace.last),
    isAtEnd: texts.length - trace.last <= EPILOGUE_LINES,
  };
  // A trace is no newer than the next line with a time.
  const traceAt = (isDated && trace && stamps.slice(trace.last).find((time) => time !== undefined)) || lastAt;
  const isRecent = process.pid === null || now - (traceAt ?? now) < RECENT_SECONDS;
  return {
    lines: linesToShow(lines, trace),
    lastAt,
    exception: exception?.run !== 'earlier' && isRecent ? exception : undefined,
    earlierException: exception?.run === 'earlier' ? exception.text : undefined,
  };
}

/** The last few. A trace that names its cause first, as Node's does, gives its top in place of its outermost frames. */
function linesToShow(lines: OutputLine[], trace: StackTrace | undefined): OutputLine[] {
  const written = (from: number, to?: number): OutputLine[] =>
    lines.slice(from, to).filter(({ text }) => text.trim());
  const last = written(0).slice(-LINES_SHOWN);
  if (!trace || lines[trace.first]!.text.trim() !== trace.summary) return last;
  const [frames, after] = [written(trace.first, trace.last + 1), written(trace.last + 1)];
  const room = LINES_SHOWN - after.length;
  return room > 0 && frames.length > room ? [...frames.slice(0, room), ...after] : last;
}
