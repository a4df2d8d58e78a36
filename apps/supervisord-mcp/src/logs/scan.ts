import type { Deadline, Redactor } from '@quarterdeck/base';
import { type Log, wholeLog } from '@quarterdeck/supervisord-client';
import type { Clock } from '../time/clock.js';
import { linesBackwards } from './backwards.js';
import { ContextWindow, type Found } from './context.js';
import { timeOfLine } from './line-times.js';
import type { Matcher } from './matcher.js';
import { SinceFilter } from './since.js';

export interface Search {
  matcher: Matcher;
  /** Lines on each side of a match. */
  context: number;
  /** `maxMatches` and `maxBytes` apply to each log. */
  maxMatches: number;
  maxBytes: number;
  deadline: Deadline;
  /** Epoch seconds. */
  since?: number;
}

export interface Scan {
  /** Newest first. */
  found: Found[];
  scannedBytes: number;
  /** With the backups that can be reached. */
  totalBytes: number;
  /** Left unread among bytes that are not UTF-8. */
  skippedBytes: number;
  hasLongLine: boolean;
  /** It was read to its top through the API, which cannot tell whether it has been rotated. */
  mayHaveBackups?: boolean;
  /** Ways in which `since` may have chosen wrongly. */
  doubts: string[];
  ending: 'top' | 'since' | 'enough' | 'bytes' | 'time' | 'absent' | 'unreadable';
}

/** With larger pages, more lines outlive a garbage collection, and the peak of memory varies. */
const PAGE_BYTES = 128 * 1024;

export function unscanned(ending: Scan['ending']): Scan {
  return {
    found: [],
    scannedBytes: 0,
    totalBytes: 0,
    skippedBytes: 0,
    hasLongLine: false,
    doubts: [],
    ending,
  };
}

/** Searches one log from its end. After the last line to be searched, it reads on only for context. */
export async function scanLog(
  log: Log,
  { matcher, context, maxMatches, maxBytes, deadline, since }: Search,
  { redactor, clock, pageBytes = PAGE_BYTES }: { redactor: Redactor; clock: Clock; pageBytes?: number },
  signal: AbortSignal,
): Promise<Scan> {
  const source = await wholeLog(log);
  const totalBytes = await source.size();
  const filter = since === undefined ? undefined : new SinceFilter(since, clock);
  if (filter?.rulesOut(log)) return { ...unscanned('since'), totalBytes };
  const window = new ContextWindow(context, (text) => timeOfLine(text, clock));
  let ending: Scan['ending'] | undefined;
  let reached = totalBytes;
  let hasLongLine = false;
  const reasonToEnd = (): Scan['ending'] | undefined => {
    if (window.matchCount === maxMatches) return 'enough';
    if (totalBytes - reached >= maxBytes) return filter?.hasReachedOlder ? 'since' : 'bytes';
    return filter?.isPast ? 'since' : undefined;
  };

  for await (const lines of linesBackwards(source, totalBytes, {
    redactor,
    clock: filter && clock,
    pageBytes,
  })) {
    signal.throwIfAborted();
    // The file was rotated during the scan, so further pages would be another file's.
    if (log.current.wasCut) {
      ending ??= 'unreadable';
      break;
    }
    const positions = await matcher.positions(ending ? [] : lines.map(({ text }) => text), signal);
    for (const [index, line] of lines.entries()) {
      ending ??= reasonToEnd();
      const at = positions[index] ?? -1;
      const isSearched = !ending && (filter?.admits(line, at >= 0) ?? true);
      window.add(line, isSearched ? at : -1);
      if (isSearched && line.isPart) hasLongLine = true;
      if (!ending) reached = line.start;
    }
    window.settle();
    if (reached === 0 || (ending && !window.needsOlderLines)) break;
    if (deadline.hasPassed) {
      ending ??= 'time';
      break;
    }
  }
  window.settle({ isEnd: true });
  return {
    found: window.found,
    scannedBytes: ending ? Math.min(maxBytes, totalBytes - reached) : totalBytes,
    totalBytes,
    skippedBytes: log.current.skippedBytes ?? 0,
    hasLongLine,
    mayHaveBackups: !ending && !log.current.identity && !filter?.hasReachedOlder,
    doubts: filter?.doubts() ?? [],
    ending: ending ?? 'top',
  };
}
