// What all waits share.
import { AppError, Deadline } from '@quarterdeck/base';
import { Fault, type ProcessInfo, type SupervisordClient } from '@quarterdeck/supervisord-client';
import { explainFailures, type Failure } from '../diagnosis/failures.js';
import type { Daemon } from '../hosts/daemon.js';
import { type Crash, crashesBetween, describeCrash } from './crashes.js';

export interface WaitResult {
  reached: boolean;
  processes: ProcessInfo[];
  line?: string;
  earlierLine?: string;
  cursor?: string;
  failure?: Failure['evidence'];
}

/**
 * A restart passes through STOPPED and an automatic one through EXITED, so only staying there counts.
 * @limit How long a process may stay down before a wait for it ends with `conflict`.
 */
const SETTLE_MS = 1500;
export const PACE = { intervalMs: 20, maxIntervalMs: 200 };

/** `read` polls the targets, and adds to `crashes` those since its last reading. */
export function watchCrashes(
  daemon: Daemon,
  targets: ProcessInfo[],
  signal: AbortSignal,
): { read: () => Promise<ProcessInfo[]>; crashes: Crash[] } {
  const crashes: Crash[] = [];
  let previous = targets;
  const read = async (): Promise<ProcessInfo[]> => {
    const latest = await readAgain(daemon.supervisor, targets, signal);
    crashes.push(...(await crashesBetween(daemon, previous, latest, signal)));
    return (previous = latest);
  };
  return { read, crashes };
}

export function describeMeanwhile(crashes: Crash[]): string | undefined {
  const last = crashes.at(-1);
  const count = crashes.length > 1 ? ` (${crashes.length} such ends, of which this is the last)` : '';
  return last && `Meanwhile${count}: ${describeCrash(last)}`;
}

/** Tells, reading by reading, whether the daemon will leave a process as it is. */
export function settleDetector(initial: ProcessInfo[]): (process: ProcessInfo) => boolean {
  // A caller who waits on a stopped process expects someone else to start it.
  const awaitingStart = new Set(initial.filter(({ state }) => state === 'STOPPED').map(({ name }) => name));
  const resting = new Map<string, { start: number; settled: Deadline }>();
  return ({ name, state, times }) => {
    if (state !== 'STOPPED') awaitingStart.delete(name);
    if ((state !== 'STOPPED' && state !== 'EXITED') || awaitingStart.has(name)) {
      resting.delete(name);
      return state === 'FATAL';
    }
    if (resting.get(name)?.start !== times.start)
      resting.set(name, { start: times.start, settled: Deadline.in(SETTLE_MS) });
    return resting.get(name)!.settled.hasPassed;
  };
}

async function readAgain(
  supervisor: SupervisordClient,
  targets: ProcessInfo[],
  signal: AbortSignal,
): Promise<ProcessInfo[]> {
  const readings = await supervisor.getProcesses(
    targets.map(({ name }) => name),
    signal,
  );
  return readings.map((reading) => {
    if (reading instanceof Fault) throw reading;
    return reading;
  });
}

export async function unreachableGoal(
  daemon: Daemon,
  process: ProcessInfo,
  goal: string,
  signal: AbortSignal,
): Promise<AppError> {
  const { name, state } = process;
  const failure = (await explainFailures(daemon, state === 'STOPPED' ? [] : [process], signal)).get(name);
  return new AppError(
    'conflict',
    `Process '${name}' is ${state} and will not ${goal} by itself${failure ? `: ${failure.cause}` : ''}.`,
    { hint: failure ? `Call diagnose_process for '${name}', then start_process.` : 'Call start_process.' },
  );
}
