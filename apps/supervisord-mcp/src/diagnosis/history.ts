import type { DaemonEvent, ProcessInfo } from '@quarterdeck/supervisord-client';

/** The part of the daemon's log that provably concerns one process. */
export interface History {
  /** The end of its last run, if the log has it. */
  lastEnd: DaemonEvent | undefined;
  /** Oldest first, each with its age in seconds. Empty without `lastEnd`, which dates them. */
  events: (DaemonEvent & { age: number })[];
  /** Processes that the log calls by the same name, and that have ended too. */
  namesakes: ProcessInfo[];
}

/** The log's time zone is unknown, but every zone is a whole number of quarter hours from UTC. */
const ZONE_STEP_SECONDS = 900;
/** The API rounds times down, and a line is written just after its event. */
const SLACK_SECONDS = 2;

/** `all` is every process of the daemon, and `log` was read after it. */
export function historyOf(process: ProcessInfo, all: ProcessInfo[], log: DaemonEvent[]): History {
  const { name, shortName, times } = process;
  const namesakes = all.filter(
    (other) => other.shortName === shortName && other.name !== name && other.times.stop > 0,
  );
  const named = log.filter((event) => event.shortName === shortName);
  const ends = named.filter(
    ({ kind, time }) => (kind === 'exited' || kind === 'stopped') && times.stop > 0 && isAt(time, times.stop),
  );
  const lastEnd = ends.at(-1);
  const rivalStop = Math.max(0, ...namesakes.map((other) => other.times.stop));
  const isContested = rivalStop > times.stop - SLACK_SECONDS;
  // Where a namesake may have written one of these lines, they prove something only if they agree.
  if (!lastEnd || (isContested && ends.some((end) => outcomeOf(end) !== outcomeOf(lastEnd)))) {
    return { lastEnd: undefined, events: [], namesakes };
  }
  const events = named
    .map((event) => ({ ...event, age: times.now - times.stop + lastEnd.time - event.time }))
    .filter(({ age }) => times.now - age > rivalStop + SLACK_SECONDS);
  return { lastEnd, events, namesakes };
}

function isAt(logTime: number, epochSeconds: number): boolean {
  const difference = logTime - epochSeconds;
  return difference - Math.floor(difference / ZONE_STEP_SECONDS) * ZONE_STEP_SECONDS < SLACK_SECONDS;
}

function outcomeOf({ kind, exitStatus, signal }: DaemonEvent): string {
  return `${kind} ${exitStatus ?? signal}`;
}
