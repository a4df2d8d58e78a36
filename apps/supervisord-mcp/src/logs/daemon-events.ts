import {
  allEventsIn,
  type DaemonEvent,
  daemonLogEnd,
  openLocalLog,
  parseEvents,
  wholeLog,
} from '@quarterdeck/supervisord-client';
import type { LogAccess } from './source.js';

/** @limit The end of the daemon's log that is read for exit statuses and restarts. A diagnosis looks further back. */
const WINDOW_BYTES = 64 * 1024;

/** The latest events of the daemon's present run, oldest first. Only here are true exit statuses. */
export async function recentEvents(
  daemon: LogAccess,
  signal: AbortSignal,
  windowBytes = WINDOW_BYTES,
): Promise<DaemonEvent[]> {
  return parseEvents(await readEnd(daemon, windowBytes, signal));
}

/** The same, with the time from which none is missing. That is -Infinity if they go back to the daemon's start. */
export async function recentLog(
  daemon: LogAccess,
  signal: AbortSignal,
  windowBytes = WINDOW_BYTES,
): Promise<{ events: DaemonEvent[]; begins: number }> {
  const all = allEventsIn(await readEnd(daemon, windowBytes, signal));
  const start = all.findLastIndex(({ kind }) => kind === 'daemon_started');
  return { events: all.slice(start + 1), begins: start >= 0 ? -Infinity : (all[0]?.time ?? Infinity) };
}

/** The daemon's latest start, if it is recent and a run came before it. */
export async function recentRestart(
  daemon: LogAccess,
  signal: AbortSignal,
): Promise<DaemonEvent | undefined> {
  const events = allEventsIn(await readEnd(daemon, WINDOW_BYTES, signal));
  return events.findLast(({ kind }, index) => kind === 'daemon_started' && index > 0);
}

async function readEnd(daemon: LogAccess, windowBytes: number, signal: AbortSignal): Promise<string> {
  const text = await daemonLogEnd(daemon.supervisor, windowBytes, signal);
  // A short file may have been rotated just now, and the API does not reach the one before it.
  const file = Buffer.byteLength(text) < windowBytes ? await daemon.ownLogFile(signal) : undefined;
  const log = file ? await openLocalLog(file) : undefined;
  if (!log) return text;
  try {
    const whole = await wholeLog(log);
    const size = await whole.size();
    return (await whole.read(Math.max(0, size - windowBytes), size)).toString();
  } finally {
    await log.close();
  }
}
