import { type Deadline, pollUntil } from '@quarterdeck/base';
import {
  Fault,
  type ProcessInfo,
  type ProcessState,
  type SupervisordClient,
} from '@quarterdeck/supervisord-client';

/** The last reading of each process by name; a fault where the daemon refused or no longer knows it. */
export type Readings = Map<string, ProcessInfo | Fault>;

export interface Wait {
  signal: AbortSignal;
  deadline: Deadline;
  onProgress?: (done: number, total: number) => void;
}

/**
 * Polls until each process has left `state`, or until the deadline. It keeps the first reading after
 * that, so a crash is not hidden by the daemon's next attempt. Polling also wakes the daemon, which
 * otherwise notices a child's death up to a second late.
 */
export async function watchWhile(
  supervisor: SupervisordClient,
  names: string[],
  state: ProcessState,
  { signal, deadline, onProgress }: Wait,
): Promise<Readings> {
  const readings: Readings = new Map();
  let pending = names;
  const poll = async (): Promise<void> => {
    const latest = await supervisor.getProcesses(pending, signal);
    pending.forEach((name, index) => readings.set(name, latest[index]!));
    pending = pending.filter((name) => isIn(readings.get(name), state));
    if (pending.length < latest.length) onProgress?.(names.length - pending.length, names.length);
  };
  await pollUntil(poll, () => pending.length === 0, { deadline, signal, intervalMs: 5, maxIntervalMs: 50 });
  return readings;
}

export function isIn(reading: ProcessInfo | Fault | undefined, ...states: ProcessState[]): boolean {
  return reading !== undefined && !(reading instanceof Fault) && states.includes(reading.state);
}
