import { clip, type Deadline, type Redactor } from '@quarterdeck/base';
import {
  Fault,
  FAULTS,
  type Log,
  pagesBackwards,
  type ProcessInfo,
  type Stream,
  wholeLog,
} from '@quarterdeck/supervisord-client';
import pLimit from 'p-limit';
import type { Daemon } from '../hosts/daemon.js';
import { maskPassage } from './masking.js';
import type { Matcher } from './matcher.js';
import { DAEMON_LOG, openLog, whyNoLog } from './source.js';

export interface Search {
  matcher: Matcher;
  /** Lines on each side of a match. */
  context: number;
  /** `maxMatches` and `maxBytes` apply to each log. */
  maxMatches: number;
  maxBytes: number;
  deadline: Deadline;
}

interface Label {
  host?: string;
  name: string;
  stream: Stream | 'daemon';
}

interface Match extends Label {
  line: string;
  before: string[];
  after: string[];
}

export interface LogScan extends Label {
  /** Newest first. */
  matches: Match[];
  scannedBytes: number;
  /** With the backups that can be reached. */
  totalBytes: number;
  /** Left unread among bytes that are not UTF-8. */
  skippedBytes: number;
  ending: 'top' | 'enough' | 'bytes' | 'time' | 'absent' | 'unreadable';
}

const LOGS_AT_ONCE = 4;
const MAX_MATCH_LENGTH = 2000;
const MAX_CONTEXT_LENGTH = 300;
const TIMESTAMP = /^\[?(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:[.,]\d+)?)/;

/** Scans every log of these processes; `undefined` among them stands for the daemon. */
export function scanLogs(
  daemon: Daemon,
  processes: (ProcessInfo | undefined)[],
  search: Search,
  signal: AbortSignal,
): Promise<LogScan[]> {
  let sharing: Promise<boolean> | undefined;
  const access = {
    supervisor: daemon.supervisor,
    redactor: daemon.redactor,
    ownLogFile: () => daemon.ownLogFile(signal),
    sharesFiles: () => (sharing ??= daemon.sharesFiles(signal)),
  };
  const logs = processes.flatMap((process) => {
    const kept = (['stderr', 'stdout'] as const).filter((stream) => process && !whyNoLog(process, stream));
    return (kept.length > 0 ? kept : (['stdout'] as const)).map((stream) => ({ process, stream }));
  });
  return pLimit(LOGS_AT_ONCE).map(logs, async ({ process, stream }): Promise<LogScan> => {
    const label = { host: daemon.host, ...(process ? { name: process.name, stream } : DAEMON_LOG) };
    const unread = { ...label, matches: [], scannedBytes: 0, totalBytes: 0, skippedBytes: 0 };
    if (process && whyNoLog(process, stream)) return { ...unread, ending: 'absent' };
    if (search.deadline.hasPassed) return { ...unread, ending: 'time' };
    let log: Log | undefined;
    try {
      log = await openLog(access, process, stream, signal);
      return await scanLog(log, label, search, daemon.redactor, signal);
    } catch (error) {
      if (!(error instanceof Fault) || error.faultCode === FAULTS.SHUTDOWN_STATE) throw error;
      return { ...unread, ending: error.faultCode === FAULTS.NO_FILE ? 'absent' : 'unreadable' };
    } finally {
      await log?.close();
    }
  });
}

/** Logs share no clock unless their lines are dated. Otherwise they alternate, so that each is represented. */
export function newestFirst(scans: LogScan[]): Match[] {
  const ranked = scans.flatMap(({ matches }) =>
    matches.map((match, rank) => ({
      match,
      rank,
      time: TIMESTAMP.exec(match.line)?.slice(1).join(' ').replace(',', '.') ?? '',
    })),
  );
  const byTime =
    scans.filter(({ matches }) => matches.length > 0).length > 1 && ranked.every(({ time }) => time);
  return ranked
    .sort((a, b) => (byTime && a.time !== b.time ? (a.time < b.time ? 1 : -1) : a.rank - b.rank))
    .map(({ match }) => match);
}

/** Holds one page at a time, and stops once it has enough. */
async function scanLog(
  log: Log,
  label: Label,
  search: Search,
  redactor: Redactor,
  signal: AbortSignal,
): Promise<LogScan> {
  const { matcher, context, maxMatches, maxBytes, deadline } = search;
  const clipAll = (lines: string[]): string[] => lines.map((line) => clip(line, MAX_CONTEXT_LENGTH));
  const source = await wholeLog(log);
  const totalBytes = await source.size();
  const matches: Match[] = [];
  let scannedBytes = 0;
  let newer: string[] = [];
  const ended = (ending: LogScan['ending']): LogScan => {
    const { skippedBytes = 0 } = log.current;
    return { ...label, matches, scannedBytes, totalBytes, skippedBytes, ending };
  };

  for await (const page of pagesBackwards(source, totalBytes, maxBytes)) {
    signal.throwIfAborted();
    // The file was rotated during the scan, so further pages would be another file's.
    if (log.current.wasCut) return ended('unreadable');
    const lines = maskPassage(page, redactor);
    scannedBytes += page.bytes;
    for (const { before } of matches)
      if (before.length < context) before.unshift(...clipAll(lines.slice(before.length - context)));
    const indexes = await matcher.matching(lines, signal);
    const onwards = [...lines, ...newer];
    for (const index of indexes.reverse().slice(0, maxMatches - matches.length)) {
      matches.push({
        ...label,
        line: clip(lines[index]!, MAX_MATCH_LENGTH),
        before: clipAll(lines.slice(Math.max(0, index - context), index)),
        after: clipAll(onwards.slice(index + 1, index + 1 + context)),
      });
    }
    newer = onwards.slice(0, context);
    if (scannedBytes === totalBytes) break;
    if (matches.length === maxMatches && matches.at(-1)!.before.length === context) return ended('enough');
    if (deadline.hasPassed) return ended('time');
  }
  return ended(scannedBytes < totalBytes ? 'bytes' : 'top');
}
