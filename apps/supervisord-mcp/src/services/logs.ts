import { clip, countThatFits, isToolError, MASK, maskCredentials, ToolError } from '@quarterdeck/mcp-core';
import {
  cursorAt,
  Fault,
  FAULTS,
  lastLines,
  linesAfter,
  LogFile,
  type ProcessInfo,
  type Stream,
  type SupervisordClient,
} from '@quarterdeck/supervisord-client';

export interface LogQuery {
  stream: Stream;
  lines: number;
  /** How many of the newest lines to leave out. */
  offset: number;
  cursor?: string;
}

export interface LogPage {
  stream: Stream;
  lines: string[];
  cursor?: string;
  nextOffset?: number;
  /** Ways in which this is not simply what was asked for. */
  warnings: string[];
  hasNewer?: boolean;
}

const MAX_LINE_LENGTH = 8000;
const isDevice = (file: string): boolean => /^\/(dev\/(?!shm\/)|proc\/)/.test(file);

export async function readLog(
  supervisor: SupervisordClient,
  process: ProcessInfo,
  query: LogQuery,
  signal: AbortSignal,
): Promise<LogPage> {
  const { name, logFiles } = process;
  const isJoined = query.stream === 'stderr' && !logFiles.stderr && logFiles.stdout !== '';
  const stream = isJoined ? 'stdout' : query.stream;
  const nothing = (why: string): LogPage => ({ stream, lines: [], warnings: [why] });
  const path = logFiles[stream];
  if (!path || path === '/dev/null')
    return nothing(`No log is kept: set ${stream}_logfile for '${name}' to keep one.`);
  if (isDevice(path)) {
    return nothing(`The output goes to the daemon's own ${path}; read the log of its container or service.`);
  }
  try {
    const page = await readPage(new LogFile(supervisor, name, stream, signal), { ...query, stream });
    if (isJoined) {
      page.warnings.unshift(
        'This is stdout, as stderr has no log of its own: the streams are joined (redirect_stderr), or stderr is discarded.',
      );
    }
    return page;
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    if (error.faultCode === FAULTS.NO_FILE)
      return nothing(`${path} does not exist; '${name}' may never have run.`);
    if (error.faultCode !== FAULTS.FAILED) throw error;
    throw new ToolError('upstream', `supervisord cannot read ${path}.`, {
      hint: "Check that it is a regular file which the daemon's user may read.",
    });
  }
}

/** The last few lines of stderr, else of stdout. They are evidence, so an unreadable log is no failure. */
export async function lastOutput(
  supervisor: SupervisordClient,
  process: ProcessInfo,
  signal: AbortSignal,
): Promise<string[]> {
  for (const stream of ['stderr', 'stdout'] as const) {
    if (!process.logFiles[stream] || isDevice(process.logFiles[stream])) continue;
    try {
      const { lines } = await lastLines(new LogFile(supervisor, process.name, stream, signal), 5);
      const texts = mask(lines.map(({ text }) => text)).filter((text) => text.trim());
      if (texts.length > 0) return texts.map((text) => clip(text, 300));
    } catch (error) {
      if (!isToolError(error)) throw error;
    }
  }
  return [];
}

async function readPage(file: LogFile, { stream, lines: count, offset, cursor }: LogQuery): Promise<LogPage> {
  const found = cursor ? await linesAfter(file, cursor, count) : await lastLines(file, count + offset);
  const masked = mask(found.lines.map(({ text }) => text)).slice(0, Math.max(0, found.lines.length - offset));
  const wanted = masked.map((text) => clip(text, MAX_LINE_LENGTH));
  const fitting = countThatFits(cursor ? wanted : wanted.toReversed());
  const isCut = fitting < wanted.length;
  const lines = cursor ? wanted.slice(0, fitting) : wanted.slice(wanted.length - fitting);

  const warnings = [
    found.rotated &&
      'The log was rotated or cleared: lines between the cursor and the top of the new file are missing.',
    found.hitLimit && 'The search went as far back as it can; older output is in the file itself.',
    isCut && `Only ${fitting} lines fit into one reply.`,
    masked.some((text) => text.length > MAX_LINE_LENGTH) &&
      `Lines are cut at ${MAX_LINE_LENGTH} characters, marked with "…".`,
    file.skippedBytes > 0 &&
      `Much of this log is not UTF-8: ${file.skippedBytes} bytes were left unread and show as \ufffd.`,
  ].filter((note) => note !== false);
  const hasMore = isCut || (found.hasMore && !found.hitLimit);
  return {
    stream,
    lines,
    warnings,
    cursor: await cursorAt(file, cursor && isCut ? found.lines[fitting - 1]!.end : found.end),
    ...(cursor ? { hasNewer: hasMore } : hasMore && { nextOffset: offset + lines.length }),
  };
}

/** Line by line, so that the count stays. A private key spans lines, and its first may be out of view. */
function mask(lines: string[]): string[] {
  const firstMarker = lines.find((line) => line.includes('PRIVATE KEY-----'));
  let isInKey = firstMarker !== undefined && !firstMarker.includes('-----BEGIN');
  return lines.map((line) => {
    if (line.includes('PRIVATE KEY-----')) isInKey = !line.includes('-----END');
    return isInKey && /^[A-Za-z\d+/=]+$/.test(line.trim()) ? MASK : maskCredentials(line);
  });
}
