import path from 'node:path';
import { MASK, stripTerminalEscapes } from '@quarterdeck/base';
import {
  type Log,
  LogFile,
  openLocalLog,
  type ProcessInfo,
  type Stream,
} from '@quarterdeck/supervisord-client';
import { maskOutput } from '../config/secrets.js';
import type { Daemon } from '../hosts/daemon.js';

export type LogAccess = Pick<Daemon, 'supervisor' | 'sharesFiles'>;

/** What the daemon's own log is called in replies. */
export const DAEMON_LOG = { name: 'supervisord', stream: 'daemon' } as const;

const MARKER = /-----(?:BEGIN|END) [A-Z\d ]{1,40}-----/g;
const BASE64 = /^[A-Za-z\d+/=]+$/;

/** Why there is no file to read, if there is none. */
export function whyNoLog({ name, logFiles }: ProcessInfo, stream: Stream): string | undefined {
  const file = logFiles[stream];
  if (!file || file === '/dev/null')
    return `No log is kept: set ${stream}_logfile for '${name}' to keep one.`;
  return /^\/(dev\/(?!shm\/)|proc\/)/.test(file)
    ? `The output goes to the daemon's own ${file}; read the log of its container or service.`
    : undefined;
}

/** A process's log, or without a process the daemon's: directly where that is safe, else through the API. */
export async function openLog(
  daemon: LogAccess,
  process: ProcessInfo | undefined,
  stream: Stream,
  signal: AbortSignal,
): Promise<Log> {
  const current = new LogFile(daemon.supervisor, process?.name, stream, signal);
  const file = process?.logFiles[stream] ?? '';
  if (path.isAbsolute(file) && (await daemon.sharesFiles(signal))) {
    // Amid a rotation the file is missing. The daemon has one thread, so once it answers that is over.
    const local = (await openLocalLog(file)) ?? (await current.size().then(() => openLocalLog(file)));
    if (local) return local;
  }
  return { current, backups: () => Promise.resolve([]), close: () => Promise.resolve() };
}

/** Line by line, so that the count stays. A private key spans lines, and both its ends may be out of view. */
export function maskLines(lines: string[]): string[] {
  const markers = lines.map((line) => (line.includes('-----') ? line.match(MARKER) : null));
  const first = markers.find(Boolean)?.[0];
  let block = first?.includes('END ') ? first : undefined;
  let wasKey = false;
  return lines.map((line, index) => {
    const marker = markers[index]?.at(-1);
    if (marker) block = marker.includes('BEGIN ') ? marker : undefined;
    const text = stripTerminalEscapes(line).trim();
    const isInKey = block?.includes('PRIVATE KEY') ?? false;
    // A logger may put a time or a name before each line of a key.
    const word = isInKey ? text.slice(text.lastIndexOf(' ') + 1) : text;
    wasKey =
      (isInKey || !block) && BASE64.test(word) && (wasKey || isKeyLine(word) || (isInKey && word === text));
    if (!wasKey) return maskOutput(line);
    return maskOutput(text.slice(0, -word.length)) + MASK;
  });
}

/** PEM wraps at 64 characters and OpenSSH at 70. A hex digest has only one case. */
function isKeyLine(word: string): boolean {
  return (word.length === 64 || word.length === 70) && /[a-z]/.test(word) && /[A-Z]/.test(word);
}

/** Masks lines in the light of the text before them, as a cursor can stand inside a key or after `password=`. */
export function maskLinesAfter(preceding: string, lines: string[]): string[] {
  const [first, ...rest] = lines;
  if (first === undefined) return [];
  const earlier = preceding.split('\n');
  const head = earlier.pop()!;
  const [whole = '', ...others] = maskLines([...earlier, head + first, ...rest]).slice(earlier.length);
  if (!head) return [whole, ...others];
  const alone = maskOutput(first);
  if (whole.endsWith(alone)) return [alone, ...others];
  const shown = maskLines([...earlier, head]).at(-1)!;
  let same = 0;
  while (same < shown.length && shown[same] === whole[same]) same++;
  return [whole.slice(same) || MASK, ...others];
}
