// Whether what was started has come up.
import { AppError, Deadline, pollUntil, withinTime } from '@quarterdeck/base';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import { isFinished } from '../diagnosis/health.js';
import type { Daemon } from '../hosts/daemon.js';
import { NO_ANSWER } from '../probes/check.js';
import { addressOf, describeProbe, type ProbeResult } from '../probes/probes.js';
import { isIn, type Readings, type Wait, watchWhile } from './watch.js';

export interface Verification {
  readings: Readings;
  /** Those that ended, even if the daemon has started them again. */
  ended: ProcessInfo[];
  /** The last result of each that is RUNNING and has a probe. */
  probes: Map<string, ProbeResult>;
  /** Whether it is a job that has ended well. What has a probe is a server, and must stay up. */
  isDone: (process: ProcessInfo) => boolean;
}

/**
 * With startsecs=0 the daemon says RUNNING at once, even of a program that is about to crash.
 * @limit How long a process with `startsecs=0` is watched before it counts as started.
 */
const MIN_SURVIVAL_MS = 250;
/** A configuration change must report before the deadline, or it counts as unfinished. */
const REPORT_MS = 300;
/** A process that was this old when the call began is not starting up, so its probe gets no second try. */
const START_UP_SECONDS = 60;

/** Waits until each is RUNNING and passes its probe, or has ended. */
export async function verifyStart(daemon: Daemon, names: string[], wait: Wait): Promise<Verification> {
  const { supervisor } = daemon;
  const beganAt = performance.now();
  const provenAt = Deadline.in(MIN_SURVIVAL_MS);
  const first = await watchWhile(supervisor, names, 'STARTING', wait);
  const running = names.filter((name) => isIn(first.get(name), 'RUNNING'));
  const later = await watchWhile(supervisor, running, 'RUNNING', { signal: wait.signal, deadline: provenAt });
  const readings = new Map([...first, ...later]);
  const isFirstRun = ({ name, pid }: ProcessInfo): boolean => pid === (first.get(name) as ProcessInfo).pid;
  const inState = (...states: ProcessInfo['state'][]): ProcessInfo[] =>
    [...readings.values()].filter((reading): reading is ProcessInfo => isIn(reading, ...states));
  const hasEnded = (): ProcessInfo[] => [
    ...inState('BACKOFF', 'FATAL', 'EXITED'),
    ...inState('STARTING', 'RUNNING').filter((process) => !isFirstRun(process)),
  ];

  const probes = new Map<string, ProbeResult>();
  const assigned = await daemon.probes.assign(inState('RUNNING', 'EXITED'), wait.signal);
  const deadline = wait.deadline.plus(-REPORT_MS);
  const probed = (): ProcessInfo[] =>
    inState('RUNNING').filter((each) => isFirstRun(each) && assigned.has(each.name));
  const isStartingUp = ({ uptimeSeconds }: ProcessInfo): boolean =>
    uptimeSeconds! - (performance.now() - beganAt) / 1000 < START_UP_SECONDS;
  const awaited = (): ProcessInfo[] =>
    probed().filter(
      (each) => !probes.has(each.name) || (probes.get(each.name)!.failure && isStartingUp(each)),
    );
  const tryProbes = async (): Promise<void> => {
    const pending = awaited();
    const limit = { ms: Math.max(deadline.leftMs, REPORT_MS), signal: wait.signal };
    const results = await withinTime(limit, (signal) => daemon.probes.run(pending, signal));
    for (const process of pending) {
      const unanswered = { address: addressOf(assigned.get(process.name)!), failure: NO_ANSWER };
      probes.set(process.name, results?.get(process.name) ?? probes.get(process.name) ?? unanswered);
    }
    // The states come last, as an answer counts only if the same run is still there.
    const watched = probed().map(({ name }) => name);
    const latest = await supervisor.getProcesses(watched, wait.signal);
    watched.forEach((name, index) => readings.set(name, latest[index]!));
  };
  if (awaited().length > 0)
    await pollUntil(tryProbes, () => awaited().length === 0, {
      deadline,
      signal: wait.signal,
      intervalMs: 50,
      maxIntervalMs: 500,
    });
  const isDone = (process: ProcessInfo): boolean => isFinished(process) && !assigned.has(process.name);
  return { readings, ended: hasEnded(), probes, isDone };
}

export function unresponsive(name: string, probe: ProbeResult): AppError {
  return new AppError(
    'upstream',
    `Process '${name}' is RUNNING but unresponsive: it ${describeProbe(probe)}.`,
    {
      hint: `Call diagnose_process for '${name}'. If it is only slow to start, allow more timeout_seconds.`,
    },
  );
}
