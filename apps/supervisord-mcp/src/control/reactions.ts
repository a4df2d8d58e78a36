// A program that refuses a reload stays up, and says so only in its log.
import { clip, Deadline, isAppError, pollUntil } from '@quarterdeck/base';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';
import { type LogPage, readLog } from '../logs/read.js';
import { whyNoLog } from '../logs/source.js';

interface Reaction {
  lines: string[];
  /** The first line that reads like a failure. */
  error?: string;
}

/** @limit Signalled processes whose output is read afterwards. The others' rows have none. */
const MAX_PROCESSES = 10;
const LINES_READ = 200;
const LINES_SHOWN = 10;
/** @limit How long a signalled process's output is watched. A later error is not reported. */
const MAX_WAIT_MS = 1000;
/** After the first line, so long a silence ends the reading. */
const QUIET_MS = 200;
const FAILURE =
  /\b(?:emerg|alert|crit(?:ical)?|fatal|panic|failed|invalid|cannot|can't|traceback)\b|(?:error|exception)\b(?![./_-]\w)/i;

/** Marks the ends of the logs. The function that it gives reads what was logged after that, by name. */
export async function watchReactions(
  daemon: Daemon,
  targets: ProcessInfo[],
  signal: AbortSignal,
): Promise<() => Promise<Map<string, Reaction>>> {
  const logs = targets
    .filter(({ pid }) => pid)
    .slice(0, MAX_PROCESSES)
    .flatMap((process) => (['stdout', 'stderr'] as const).map((stream) => ({ process, stream })))
    .filter(({ process, stream }) => !whyNoLog(process, stream));
  // An unreadable log must not keep the signal from being sent or reported.
  const read = (
    { process, stream }: (typeof logs)[number],
    lines: number,
    cursor?: string,
  ): Promise<LogPage | undefined> =>
    readLog(daemon, process, { stream, lines, offset: 0, cursor }, signal).catch((error: unknown) => {
      if (!isAppError(error)) throw error;
      return undefined;
    });
  const marked = await Promise.all(
    logs.map(async (log) => ({ ...log, cursor: (await read(log, 1))?.cursor })),
  );
  const readable = marked.filter(({ cursor }) => cursor);

  return async () => {
    let count = 0;
    const { value: pages } = await pollUntil(
      () => Promise.all(readable.map((log) => read(log, LINES_READ, log.cursor))),
      (latest) => {
        const before = count;
        count = latest.flatMap((page) => page?.lines ?? []).length;
        return readable.length === 0 || (count > 0 && count === before);
      },
      { deadline: Deadline.in(MAX_WAIT_MS), signal, intervalMs: QUIET_MS },
    );
    const logged = new Map<string, string[]>();
    readable.forEach(({ process: { name } }, index) => {
      if (pages[index]) logged.set(name, [...(logged.get(name) ?? []), ...pages[index].lines]);
    });
    return new Map([...logged].map(([name, lines]) => [name, reactionOf(lines)]));
  };
}

function reactionOf(all: string[]): Reaction {
  const lines = all.map((line) => clip(line, 300));
  return { lines: lines.slice(-LINES_SHOWN), error: lines.find((line) => FAILURE.test(line)) };
}
