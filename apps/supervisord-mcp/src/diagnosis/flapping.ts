import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import { recentEvents } from '../logs/daemon-events.js';
import type { LogAccess } from '../logs/source.js';
import { type History, historyOf, isKill } from './history.js';

export interface Restarts {
  /** Exits from RUNNING that the daemon answered with a new start, lately and since the last stop by hand. */
  count: number;
  /** Those among them that followed a crash. A loop that exits cleanly has none. */
  crashes: number;
  /** The mean time between them; it takes two. */
  everySeconds: number | undefined;
  isFlapping: boolean;
}

/** @limit The span in which `restarts` are counted, and in which three crashes are flapping. */
export const WINDOW_SECONDS = 600;
/**
 * Two crashes make a loop only if they are this close, and are not kills, which come from outside.
 * @limit The span in which two crashes, if not both are kills, are flapping.
 */
export const PAIR_SECONDS = 60;
/**
 * The daemon respawns within one turn of its loop, which lasts a second.
 * @limit How long a crashed process may await its automatic restart before the inbox lists it as down.
 */
export const RESPAWN_SECONDS = 3;
/** A process has settled when it has outlived its recent runs by this factor, and by this much in all. */
const SETTLED_FACTOR = 3;
const SETTLED_SECONDS = 10;

/** Which of these flap. The log is read only if one may; it omits groups, so `listAll` finds the namesakes. */
export async function flappingNames(
  daemon: LogAccess,
  processes: ProcessInfo[],
  signal: AbortSignal,
  listAll = (): Promise<ProcessInfo[]> => Promise.resolve(processes),
): Promise<Set<string>> {
  const suspects = processes.filter(mayFlap);
  if (suspects.length === 0) return new Set();
  const all = await listAll();
  const log = await recentEvents(daemon, signal);
  return new Set(
    suspects
      .filter((process) => restartsOf(process, historyOf(process, all, log)).isFlapping)
      .map(({ name }) => name),
  );
}

/** Whether it was respawned promptly and recently, or may be about to be. */
export function mayFlap({ state, times: { now, start, stop } }: ProcessInfo): boolean {
  if (state === 'EXITED') return now - stop < RESPAWN_SECONDS;
  const isUp = state === 'RUNNING' || state === 'STARTING';
  return isUp && stop > 0 && start - stop <= RESPAWN_SECONDS && now - start < WINDOW_SECONDS;
}

export function restartsOf(process: ProcessInfo, { events }: History): Restarts {
  const sinceStop = events.slice(events.findLastIndex(({ kind }) => kind === 'stopped') + 1);
  const exits: History['events'] = [];
  let wasRunning = false;
  for (const [index, event] of sinceStop.entries()) {
    const { kind, time, age } = event;
    if (kind === 'success') wasRunning = true;
    if (kind !== 'exited') continue;
    const next = sinceStop.slice(index + 1).find((later) => later.kind === 'spawned');
    // The newest exit of a process that was respawned before counts while its respawn is still due.
    const isRespawned = next ? next.time - time < RESPAWN_SECONDS : exits.length > 0 && age < RESPAWN_SECONDS;
    if (wasRunning && isRespawned && age < WINDOW_SECONDS) exits.push(event);
    wasRunning = false;
  }
  const crashes = exits.filter(({ isCrash }) => isCrash);
  const gaps = gapsBetween(exits);
  return {
    count: exits.length,
    crashes: crashes.length,
    everySeconds:
      gaps.length > 0
        ? Math.max(1, Math.round(gaps.reduce((sum, gap) => sum + gap) / gaps.length))
        : undefined,
    isFlapping: mayFlap(process) && isCrashLoop(crashes),
  };
}

function isCrashLoop(crashes: History['events']): boolean {
  const gaps = gapsBetween(crashes).slice(-3);
  if (gaps.length === 0 || (gaps.length === 1 && (gaps[0]! > PAIR_SECONDS || crashes.every(isKill))))
    return false;
  return crashes.at(-1)!.age < Math.max(SETTLED_SECONDS, SETTLED_FACTOR * Math.max(...gaps));
}

function gapsBetween(events: History['events']): number[] {
  return events.slice(1).map(({ time }, index) => time - events[index]!.time);
}

/** How often the daemon tried again in the latest series of starts that did not reach RUNNING. */
export function retriesOf({ events }: History): number {
  const series = events.at(-1)?.kind === 'gave_up' ? events.slice(0, -1) : events;
  const start = series.findLastIndex(({ kind }) => kind !== 'spawned' && kind !== 'exited') + 1;
  return Math.max(0, series.slice(start).filter(({ kind }) => kind === 'spawned').length - 1);
}
