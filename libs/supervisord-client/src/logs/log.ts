import {
  type ByteSource,
  cursorAt,
  holdsCursor,
  lastLines,
  linesAfter,
  MAX_SCAN,
  TOP_CURSOR,
} from './lines.js';

export interface LogPart extends ByteSource {
  /** Known only for a file on this machine. The id stays through a rotation's rename. */
  identity?: { id: string; modifiedAt: number };
  skippedBytes?: number;
  wasCut?: boolean;
}

/** A log's current file, and whichever rotated ones can be reached. */
export interface Log {
  current: LogPart;
  /** Newest first. */
  backups(): Promise<LogPart[]>;
  close(): Promise<void>;
}

interface Excerpt {
  lines: string[];
  /** A little of the text before a cursor. Unless it ends a line, the first of `lines` continues it. */
  preceding?: string;
  /** The cursor that follows the first `count` of these lines. */
  cursorAfter(count: number): Promise<string>;
  hasMore: boolean;
  hitLimit?: boolean;
  /** Whether lines between the cursor and these are lost; `possible` where nothing can tell. */
  gap?: 'certain' | 'possible';
}

async function cursorIn(part: LogPart, offset: number): Promise<string> {
  const { identity } = part;
  return (
    (await cursorAt(part, offset)) + (identity ? `.${identity.id}.${identity.modifiedAt.toString(36)}` : '')
  );
}

/** The cursor of a log that has no file yet. It has no id, and its time tells which backups come after it. */
export function cursorBeforeLog(): string {
  return `${TOP_CURSOR}..${Date.now().toString(36)}`;
}

/** The last `count` lines, from the backups too if the current file has fewer. */
export async function lastExcerpt(log: Log, count: number): Promise<Excerpt> {
  const newest = await lastLines(log.current, count);
  let { lines, hasMore, hitLimit } = newest;
  let bytes = newest.end;
  for (const backup of hasMore ? [] : await log.backups()) {
    hitLimit = lines.length < count && bytes >= MAX_SCAN;
    hasMore = hitLimit || lines.length === count;
    if (hasMore) break;
    const older = await lastLines(backup, count - lines.length);
    lines = [...older.lines, ...lines];
    bytes += older.end;
    ({ hasMore, hitLimit } = older);
    if (hasMore) break;
  }
  return {
    lines: lines.map(({ text }) => text),
    cursorAfter: () => cursorIn(log.current, newest.end),
    hasMore,
    hitLimit,
  };
}

/** Whether the file changed under our reads, given a cursor that it held before them. An open file cannot. */
export async function wasReplaced({ current }: Log, cursor: string | undefined): Promise<boolean> {
  if (current.identity) return false;
  return current.wasCut === true || (!!cursor && !(await holdsCursor(current, cursor.split('.')[0]!)));
}

/** The lines that follow a cursor, through the backups if the log has been rotated since. */
export async function excerptAfter(log: Log, cursor: string, count: number): Promise<Excerpt> {
  const [place = '', id, modifiedAt] = cursor.split('.');
  const { parts, isFound } = await partsFrom(log, place, id, Number.parseInt(modifiedAt ?? '', 36));
  const lines: { text: string; end: number; part: LogPart }[] = [];
  let reached = { part: log.current, end: 0 };
  let [hasMore, isLost] = [false, !isFound];
  let preceding: string | undefined;
  for (const part of parts) {
    const from = isFound && part === parts[0] ? place : await cursorAt(part, 0);
    const found = await linesAfter(part, from, count - lines.length);
    lines.push(...found.lines.map((line) => ({ ...line, part })));
    reached = { part, end: found.end };
    preceding ??= found.preceding;
    isLost ||= found.rotated;
    hasMore = found.hasMore || (lines.length === count && part !== log.current);
    if (hasMore) break;
  }
  // The top of a file has no fingerprint: without an identity, it looks the same after every rotation.
  const isBlind = !id || !log.current.identity;
  return {
    lines: lines.map(({ text }) => text),
    preceding,
    hasMore,
    gap: isLost ? 'certain' : isBlind && place.startsWith('0-') && lines.length > 0 ? 'possible' : undefined,
    async cursorAfter(shown) {
      const { part, end } = shown < lines.length ? lines[shown - 1]! : reached;
      return end === 0 && !part.identity ? cursor : cursorIn(part, end);
    },
  };
}

/** The file that holds the cursor's place and those after it, oldest first. */
async function partsFrom(
  log: Log,
  place: string,
  id: string | undefined,
  modifiedAt: number,
): Promise<{ parts: LogPart[]; isFound: boolean }> {
  const { current } = log;
  const holds = async (part: LogPart): Promise<boolean> =>
    (await holdsCursor(part, place)) && (id === undefined || id === part.identity?.id);
  // Reading notices a lost place too, and refuses what is no cursor.
  if (!current.identity || (await holds(current))) return { parts: [current], isFound: true };
  const backups = await log.backups();
  for (const [index, backup] of backups.entries()) {
    if (await holds(backup))
      return { parts: [current, ...backups.slice(0, index + 1)].reverse(), isFound: true };
  }
  // After a log is cleared its backups are older than the cursor, and would repeat lines.
  const newer = backups.filter(({ identity }) => identity!.modifiedAt > modifiedAt);
  return { parts: [current, ...newer].reverse(), isFound: !id };
}
