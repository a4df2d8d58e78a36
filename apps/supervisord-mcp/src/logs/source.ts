import path from 'node:path';
import {
  Fault,
  FAULTS,
  type Log,
  LogFile,
  openLocalLog,
  type ProcessInfo,
  type Stream,
} from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';

export type LogAccess = Pick<Daemon, 'supervisor' | 'sharesFiles' | 'ownLogFile' | 'redactor'>;

/** What the daemon's own log is called in replies. */
export const DAEMON_LOG = { name: 'supervisord', stream: 'daemon' } as const;

export const LOGS_AT_ONCE = 4;

/** For one call that opens many logs: finding out whether files are shared may take several requests. */
export function withKnownSharing(daemon: LogAccess, signal: AbortSignal): LogAccess {
  let sharing: Promise<boolean> | undefined;
  return {
    supervisor: daemon.supervisor,
    redactor: daemon.redactor,
    ownLogFile: () => daemon.ownLogFile(signal),
    sharesFiles: () => (sharing ??= daemon.sharesFiles(signal)),
  };
}

/** Why there is no file to read, if there is none. */
export function whyNoLog({ name, logFiles }: ProcessInfo, stream: Stream): string | undefined {
  const file = logFiles[stream];
  if (!file || file === '/dev/null')
    return `No log is kept: set ${stream}_logfile for '${name}' to keep one.`;
  return /^\/(dev\/(?!shm\/)|proc\/)/.test(file)
    ? `The output goes to the daemon's own ${file}; read the log of its container or service.`
    : undefined;
}

/** Whether the daemon says that a log is missing, or that it cannot read it. */
export function isLogFault(error: unknown): error is Fault {
  return error instanceof Fault && (error.faultCode === FAULTS.NO_FILE || error.faultCode === FAULTS.FAILED);
}

/** A process's log, or without a process the daemon's: directly where that is safe, else through the API. */
export async function openLog(
  daemon: LogAccess,
  process: ProcessInfo | undefined,
  stream: Stream,
  signal: AbortSignal,
): Promise<Log> {
  const current = new LogFile(daemon.supervisor, process?.name, stream, signal);
  const file = process ? process.logFiles[stream] : ((await daemon.ownLogFile(signal)) ?? '');
  if (path.isAbsolute(file) && (await daemon.sharesFiles(signal))) {
    // During a rotation the file is missing. The daemon has one thread, so the rotation is over once it answers.
    const local = (await openLocalLog(file)) ?? (await current.size().then(() => openLocalLog(file)));
    if (local) return local;
  }
  return { current, backups: () => Promise.resolve([]), close: () => Promise.resolve() };
}
