import type { Redactor } from '@quarterdeck/base';
import { type Log, wholeLog } from '@quarterdeck/supervisord-client';
import type { Clock } from '../time/clock.js';
import { type Line, linesBackwards } from './backwards.js';
import { SinceFilter } from './since.js';

export interface Dating {
  clock: Clock;
  /** Epoch seconds. */
  since?: number;
}

interface DatedLines {
  /** Oldest first. */
  lines: Line[];
  /** Of the current file, when it was read. */
  size: number;
  hasMore: boolean;
  hitLimit: boolean;
  /** Ways in which `since` may have chosen wrongly. */
  doubts: string[];
}

const PAGE_BYTES = 32 * 1024;
/** @limit How much of a log `get_logs` reads with `since`, or for several processes. Older lines are left out. */
const MAX_SCAN_BYTES = 8 * 1024 * 1024;

/** The last `count` lines that are not older than `since`, each with its time. */
export async function lastDatedLines(
  log: Log,
  count: number,
  { clock, since }: Dating,
  redactor: Redactor,
): Promise<DatedLines> {
  const filter = since === undefined ? undefined : new SinceFilter(since, clock);
  const lines: Line[] = [];
  const size = await log.current.size();
  const ended = ({ hasMore = false, hitLimit = false } = {}): DatedLines => ({
    lines: lines.reverse(),
    size,
    hasMore,
    hitLimit,
    doubts: filter?.doubts() ?? [],
  });
  if (filter?.rulesOut(log)) return ended();
  // Through the API there are no backups, and the size may have grown by now.
  const source = log.current.identity ? await wholeLog(log) : log.current;
  const total = source === log.current ? size : await source.size();
  for await (const page of linesBackwards(source, total, { redactor, clock, pageBytes: PAGE_BYTES })) {
    for (const line of page) {
      if (filter?.isPast) return ended();
      if (total - line.end >= MAX_SCAN_BYTES) return ended({ hitLimit: !filter?.hasReachedOlder });
      if (filter && !filter.admits(line, lines.length < count)) continue;
      if (lines.length === count) return ended({ hasMore: true });
      lines.push(line);
    }
  }
  return ended();
}
