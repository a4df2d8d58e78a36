import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';
import { recentLog } from '../logs/daemon-events.js';
import type { LogAccess } from '../logs/source.js';
import type { ProbeResult } from '../probes/probes.js';
import { type Restarts, restartsOf, retriesOf } from './flapping.js';
import { type History, historyOf } from './history.js';

export interface Facts {
  process: ProcessInfo;
  history: History;
  restarts: Restarts;
  /** The logged time from which `history` lacks nothing. */
  logBegins?: number;
  hasProbe?: boolean;
  /** Only while it is RUNNING. */
  probe?: ProbeResult;
}

/** How far back to look for an end that the latest part of the daemon's log lacks. */
const DEEP_WINDOW_BYTES = 1024 * 1024;

/** Joins each subject with the daemon's log. `all` is every process of the daemon. */
export async function gatherFacts(
  daemon: LogAccess,
  subjects: ProcessInfo[],
  all: ProcessInfo[],
  signal: AbortSignal,
): Promise<Facts[]> {
  if (subjects.length === 0) return [];
  const read = async (windowBytes?: number): Promise<Facts[]> => {
    const { events, begins } = await recentLog(daemon, signal, windowBytes);
    return subjects.map((process) => {
      const history = historyOf(process, all, events);
      return { process, history, restarts: restartsOf(process, history), logBegins: begins };
    });
  };
  const facts = await read();
  const isComplete = facts.every(({ process, history }) => history.lastEnd ?? process.times.stop === 0);
  return isComplete ? facts : read(DEEP_WINDOW_BYTES);
}

export async function gatherFactsWithProbes(
  daemon: Daemon,
  subjects: ProcessInfo[],
  all: ProcessInfo[],
  signal: AbortSignal,
): Promise<Facts[]> {
  const [facts, results, assigned] = await Promise.all([
    gatherFacts(daemon, subjects, all, signal),
    daemon.probes.run(subjects, signal),
    daemon.probes.assign(subjects, signal),
  ]);
  return facts.map((entry) => ({
    ...entry,
    hasProbe: assigned.has(entry.process.name),
    probe: results.get(entry.process.name),
  }));
}

/** The daemon's own restarts lately, and its retries of a start; null where its log does not tell. */
export function countRestarts({ process, history, restarts }: Facts): number | null {
  const isCounted = process.times.stop === 0 || history.events.some(({ kind }) => kind === 'spawned');
  return isCounted ? restarts.count + retriesOf(history) : null;
}
