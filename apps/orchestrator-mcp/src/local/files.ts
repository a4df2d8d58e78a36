import path from 'node:path';
import { isAppError, parseJson, readTextIfExists, writeFileAtomically } from '@quarterdeck/base';
import * as z from 'zod';

/** The local coordinator's files in a home folder. */
export function filesIn(home: string): Record<'pidFile' | 'log' | 'lifeLock' | 'startLock' | 'work', string> {
  return {
    pidFile: path.join(home, 'coordinator.json'),
    log: path.join(home, 'coordinator.log'),
    /** The process holds this lock for as long as it lives. The lock, and never a pid, says whether it runs. */
    lifeLock: path.join(home, 'coordinator.lock'),
    /** The client that is starting the process holds this lock. */
    startLock: path.join(home, 'coordinator-start.lock'),
    /** The process's working directory, so that a run that names no folder is not let into the home folder itself. */
    work: path.join(home, 'work'),
  };
}

const PidFile = z.object({
  pid: z.int(),
  url: z.string(),
  control_port: z.int().min(1).max(65_535),
  /** The clients' token. Each process has a new one, so a key that is sent to a reused port gives nothing away. */
  key: z.string(),
  /** The process repeats this id in its answers, so a client can tell it from another program on its port. */
  instance: z.string(),
});
export type PidFile = z.output<typeof PidFile>;

/** Returns undefined for a missing or damaged file. The file may outlive its process. */
export function readPidFile(home: string): PidFile | undefined {
  try {
    return PidFile.safeParse(parseJson(readTextIfExists(filesIn(home).pidFile) ?? '')).data;
  } catch (error) {
    if (isAppError(error) && error.reason === 'not_utf8') return undefined;
    throw error;
  }
}

export function writePidFile(home: string, pidFile: PidFile): void {
  writeFileAtomically(filesIn(home).pidFile, `${JSON.stringify(pidFile, null, 2)}\n`);
}
