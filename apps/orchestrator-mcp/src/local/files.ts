import path from 'node:path';
import { parseJson, readTextIfExists, writeFileAtomically } from '@quarterdeck/base';
import * as z from 'zod';

/** The local coordinator's files in a home folder. */
export function filesIn(home: string): Record<'note' | 'log' | 'lifeLock' | 'startLock' | 'work', string> {
  return {
    note: path.join(home, 'coordinator.json'),
    log: path.join(home, 'coordinator.log'),
    /** Held by the process for as long as it lives. This, and never a pid, says whether it does. */
    lifeLock: path.join(home, 'coordinator.lock'),
    /** Held by the client that is starting it. */
    startLock: path.join(home, 'coordinator-start.lock'),
    /** Its working directory, so that a run that names no folder is not let into the home folder itself. */
    work: path.join(home, 'work'),
  };
}

const Note = z.object({
  pid: z.int(),
  url: z.string(),
  control_port: z.int().min(1).max(65_535),
  /** Lets a client in. It is new for each process, so one sent to a reused port gives nothing away. */
  key: z.string(),
  /** What only that process answers, by which a client knows it from whatever else has the port. */
  instance: z.string(),
});
export type Note = z.output<typeof Note>;

/** A note may outlive its process, and a damaged one is as good as none. */
export function readNote(home: string): Note | undefined {
  return Note.safeParse(parseJson(readTextIfExists(filesIn(home).note) ?? '')).data;
}

export function writeNote(home: string, note: Note): void {
  writeFileAtomically(filesIn(home).note, `${JSON.stringify(note, null, 2)}\n`);
}
