import { AppError, isAppError } from '@quarterdeck/base';
import {
  type ConfigChanges,
  Fault,
  FAULTS,
  type ProcessConfig,
  type ProcessInfo,
  type Stream,
} from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';
import { parseAutoFile } from '../logs/auto-files.js';
import { maskFor } from './secrets.js';

/** Has the daemon read its files again, which applies nothing. A rejection names the place, but no secret. */
export async function reread(daemon: Daemon, signal: AbortSignal): Promise<ConfigChanges> {
  try {
    return await daemon.supervisor.rereadConfig(signal);
  } catch (error) {
    if (!isRejection(error)) throw error;
    const mask = await maskFor(daemon, { texts: [error.faultString] }, signal);
    const { message, place } = error;
    const problem = message.slice(0, message.length - place.length);
    throw Object.assign(error, { message: mask(problem) + place });
  }
}

/**
 * What an apply would do. The daemon's comparison passes over a log that the files leave at AUTO, so it misses
 * the removal of a `stdout_logfile` or `stderr_logfile` line.
 */
export async function pendingChanges(
  daemon: Daemon,
  signal: AbortSignal,
): Promise<{ changes: ConfigChanges; processes: ProcessInfo[] }> {
  const changes = await reread(daemon, signal);
  const processes = await daemon.supervisor.listProcesses(signal);
  const namedStreams = ({ logFiles }: ProcessInfo): Stream[] =>
    (['stdout', 'stderr'] as const).filter((stream) => !parseAutoFile(logFiles[stream]));
  const suspects = new Map(
    processes.filter((process) => namedStreams(process).length > 0).map((process) => [process.name, process]),
  );
  const configs = suspects.size > 0 ? await daemon.supervisor.listConfigs(signal).catch(unlessRejected) : [];
  const missed = (configs ?? []).filter(
    ({ name, options }) =>
      suspects.has(name) &&
      namedStreams(suspects.get(name)!).some((stream) => options[`${stream}_logfile`] === 'auto'),
  );
  const changed = [...new Set([...changes.changed, ...missed.map(({ group }) => group)])];
  return { changes: { ...changes, changed }, processes };
}

export function isRejection(error: unknown): error is Fault {
  return error instanceof Fault && error.faultCode === FAULTS.CANT_REREAD;
}

/** For `catch`, where rejected files are no failure. Some faults in them make the daemon answer with HTTP 500. */
export function unlessRejected(error: unknown): undefined {
  if (!isRejection(error) && !(isAppError(error) && error.reason === 'http_500')) throw error;
}

/** Every process in the files as last read, unmasked. */
export async function listConfigs({ supervisor }: Daemon, signal: AbortSignal): Promise<ProcessConfig[]> {
  try {
    return await supervisor.listConfigs(signal);
  } catch (error) {
    if (!isAppError(error) || error.reason !== 'http_500') throw error;
    throw new AppError('upstream', 'supervisord cannot report its configuration (HTTP 500).', {
      hint: 'One logfile_maxbytes of 2GB or more, in any program, has this effect. Lower it to 2047MB.',
    });
  }
}

export function groupsIn({ added, changed, removed }: ConfigChanges): string[] {
  return [...removed, ...changed, ...added];
}
