import type { DaemonEvent, ProcessInfo } from '@quarterdeck/supervisord-client';
import { offsetBetween, SLACK_SECONDS } from '../time/clock.js';

/** The part of the daemon's log that provably concerns one process. */
export interface History {
  /** The end of its last run, if the log has it. */
  lastEnd: DaemonEvent | undefined;
  /** Oldest first, each with its epoch time and its age in seconds. Empty without `lastEnd`, which dates them. */
  events: (DaemonEvent & { at: number; age: number })[];
  /** Processes that the log calls by the same name, and that have ended too. */
  namesakes: ProcessInfo[];
  /** Also from before an apply, which makes the daemon forget the last end. */
  hasRunBefore: boolean;
}

/** `all` is every process of the daemon, and `log` was read after it. */
export function historyOf(process: ProcessInfo, all: ProcessInfo[], log: DaemonEvent[]): History {
  const { name, shortName, times } = process;
  const namesakes = all.filter(
    (other) => other.shortName === shortName && other.name !== name && other.times.stop > 0,
  );
  const named = log.filter((event) => event.shortName === shortName);
  const allEnds = named.filter(({ kind }) => kind === 'exited' || kind === 'stopped');
  const hasRunBefore = times.stop > 0 || allEnds.length > 0;
  const ends = allEnds.filter(({ time }) => offsetBetween(time, times.stop) !== undefined);
  const lastEnd = ends.at(-1);
  const rivalStop = Math.max(0, ...namesakes.map((other) => other.times.stop));
  const isContested = rivalStop > times.stop - SLACK_SECONDS;
  // Where a namesake may have written one of these lines, they prove something only if they agree.
  if (!lastEnd || (isContested && ends.some((end) => outcomeOf(end) !== outcomeOf(lastEnd)))) {
    return { lastEnd: undefined, events: [], namesakes, hasRunBefore };
  }
  const offset = offsetBetween(lastEnd.time, times.stop)!;
  const events = named
    .map((event) => ({
      ...event,
      at: event.time - offset,
      age: Math.max(0, times.now - event.time + offset),
    }))
    .filter(({ at }) => at > rivalStop + SLACK_SECONDS);
  return { lastEnd, events, namesakes, hasRunBefore };
}

function outcomeOf({ kind, exitStatus, signal }: DaemonEvent): string {
  return `${kind} ${exitStatus ?? signal}`;
}

/** Also through a shell, which reports its child's signal as 128 plus the number. */
export function isKill({ isCrash, signal, exitStatus }: DaemonEvent): boolean {
  return isCrash && (signal === 'SIGKILL' || exitStatus === 137);
}
