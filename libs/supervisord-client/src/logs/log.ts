import { JoinedFiles } from './joined-files.js';
import {
  type ByteSource,
  CONTEXT_BYTES,
  cursorAt,
  holdsCursor,
  lastLines,
  linesAfter,
  offsetOf,
  type Passage,
  passageOf,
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
  /** Newest first. Every call gives the same ones. */
  backups(): Promise<LogPart[]>;
  close(): Promise<void>;
}

export interface Excerpt extends Passage {
  /** The cursor that follows the first `count` of these lines. */
  cursorAfter(count: number): Promise<string>;
  hasMore: boolean;
  hitLimit?: boolean;
  /** Whether lines between the cursor and these are lost; `possible` where nothing can tell. */
  gap?: 'certain' | 'possible';
}

export async function cursorIn(part: LogPart, offset: number): Promise<string> {
  const { identity } = part;
  return (
    (await cursorAt(part, offset)) + (identity ? `.${identity.id}.${identity.modifiedAt.toString(36)}` : '')
  );
}

/** The cursor of a log that has no file yet. It has no id, and its time tells which backups come after it. */
export function cursorBeforeLog(): string {
  return `${TOP_CURSOR}..${Date.now().toString(36)}`;
}

/** The backups and the current file as one. */
export async function wholeLog(log: Log): Promise<ByteSource> {
  return new JoinedFiles([log.current, ...(await log.backups())].reverse());
}

/** The last `count` lines, from the backups too if the current file has fewer. */
export async function lastExcerpt(log: Log, count: number): Promise<Excerpt> {
  const newest = await lastLines(log.current, count);
  const needsBackups = (newest.lines[0]?.start ?? 0) < CONTEXT_BYTES && (await log.backups()).length > 0;
  const source = needsBackups ? await wholeLog(log) : log.current;
  const { lines, end, before, hasMore, hitLimit } = needsBackups ? await lastLines(source, count) : newest;
  return {
    ...(await passageOf(source, lines, end, before)),
    cursorAfter: () => cursorIn(log.current, newest.end),
    hasMore,
    hitLimit,
  };
}

/** The last `count` lines before a cursor, which stay the same while the log grows. */
export async function excerptBefore(log: Log, cursor: string, count: number): Promise<Excerpt> {
  const [place = '', id] = cursor.split('.');
  const offset = offsetOf(place);
  const cursorAfter = (): Promise<string> => Promise.resolve(cursor);
  const parts = [log.current, ...(await log.backups())];
  for (const [index, part] of parts.entries()) {
    if (!(await isIn(part, place, id))) continue;
    const source = new JoinedFiles(parts.toReversed());
    const older = parts.slice(index + 1);
    const end = offset + (older.length > 0 ? await new JoinedFiles(older).size() : 0);
    const { lines, before, hasMore, hitLimit } = await lastLines(
      { size: () => Promise.resolve(end), read: (from, to) => source.read(from, to) },
      count,
    );
    // A secret may reach beyond the cursor, so the passage is taken from the whole log.
    const passage = await passageOf(source, lines, await source.size(), before);
    return { ...passage, cursorAfter, hasMore, hitLimit };
  }
  return { before: '', lines: [], after: '', cursorAfter, hasMore: false, gap: 'certain' };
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
  const source = new JoinedFiles(parts);
  const { lines, end, hasMore, rotated } = await linesAfter(source, isFound ? place : TOP_CURSOR, count);
  const isLost = !isFound || rotated;

  // After a gap, no backup holds the text before the first line.
  const needsBackups = !isLost && (lines[0]?.start ?? Infinity) < CONTEXT_BYTES;
  const backups = needsBackups ? await log.backups() : [];
  const older = backups.slice(backups.indexOf(parts[0]!) + 1).reverse();
  const shift = older.length > 0 ? await new JoinedFiles(older).size() : 0;
  const passage = await passageOf(
    new JoinedFiles([...older, source]),
    lines.map((line) => ({ ...line, start: shift + line.start, end: shift + line.end })),
    shift + (await source.size()),
  );
  // The top of a file has no fingerprint: without an identity, it looks the same after every rotation.
  const mayHideRotation = (!id || !log.current.identity) && place.startsWith('0-') && lines.length > 0;
  return {
    ...passage,
    hasMore,
    gap: isLost ? 'certain' : mayHideRotation ? 'possible' : undefined,
    async cursorAfter(shown) {
      const { file, offset } = await source.locate(shown < lines.length ? lines[shown - 1]!.end : end);
      // A fingerprint taken anew could be of a file that has just replaced this one, and would skip its lines.
      return lines.length === 0 && !file.identity ? cursor : cursorIn(file, offset);
    },
  };
}

async function isIn(part: LogPart, place: string, id: string | undefined): Promise<boolean> {
  return (await holdsCursor(part, place)) && (id === undefined || id === part.identity?.id);
}

/** The file that holds the cursor's place and those after it, oldest first. */
async function partsFrom(
  log: Log,
  place: string,
  id: string | undefined,
  modifiedAt: number,
): Promise<{ parts: LogPart[]; isFound: boolean }> {
  const { current } = log;
  // `linesAfter` notices a lost place too, and refuses a malformed cursor.
  if (!current.identity || (await isIn(current, place, id))) return { parts: [current], isFound: true };
  const backups = await log.backups();
  for (const [index, backup] of backups.entries()) {
    if (await isIn(backup, place, id))
      return { parts: [current, ...backups.slice(0, index + 1)].reverse(), isFound: true };
  }
  // After a log is cleared its backups are older than the cursor, and would repeat lines.
  const newer = backups.filter(({ identity }) => identity!.modifiedAt > modifiedAt);
  return { parts: [current, ...newer].reverse(), isFound: !id };
}
