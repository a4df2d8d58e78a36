// When each process went down, so that a diagnosis can name what failed first.
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';
import { type Facts, gatherFacts } from './facts.js';
import { mayFlap, WINDOW_SECONDS } from './flapping.js';
import { isFinished, isUnhealthy } from './health.js';

export interface Outage {
  host?: string;
  process: ProcessInfo;
  /** Epoch seconds. */
  since: number;
}

/** A run of this length ends a series of failures. */
const STEADY_SECONDS = 60;
/** The daemon logs a stop when it is over, and by then the program's clients may have failed. */
const STOP_SECONDS = 0.5;
/** Unless the output names it, an outage this much older is taken to be another matter. */
const RELATED_SECONDS = { failing: 600, stopped: 60 };
/** The daemon collects exits in any order, so one that the output names may be logged a little later. */
const ORDER_SLACK_SECONDS = 3;

/** What is failing, flapping or stopped on request. */
export async function outagesOn(daemon: Daemon, signal: AbortSignal): Promise<Outage[]> {
  const { host, supervisor } = daemon;
  const all = await supervisor.listProcesses(signal);
  const isDown = (process: ProcessInfo): boolean =>
    isUnhealthy(process) || (process.state === 'STOPPED' && process.times.stop > 0);
  const facts = await gatherFacts(
    daemon,
    all.filter((process) => isDown(process) || mayFlap(process)),
    all,
    signal,
  );
  return facts
    .filter((entry) => isDown(entry.process) || isFailing(entry))
    .map((entry) => ({ host, process: entry.process, since: downSince(entry) }));
}

/** What has a probe is a server, so it fails even by ending cleanly. */
export function isFailing(facts: Facts): boolean {
  const { process, restarts, hasProbe = false } = facts;
  return (
    isUnhealthy(process) || restarts.isFlapping || isRetrying(facts) || (hasProbe && isFinished(process))
  );
}

export function hasCrashedLately({ process: { times }, history: { lastEnd } }: Facts): boolean {
  return lastEnd?.isCrash === true && times.now - times.stop < WINDOW_SECONDS;
}

/** Whether it is STARTING after a start that failed. */
function isRetrying({ process, history: { events } }: Facts): boolean {
  const end = events.findLastIndex(({ kind }) => kind === 'exited' || kind === 'stopped');
  return process.state === 'STARTING' && events[end]?.isCrash === true && events[end - 1]?.kind === 'spawned';
}

/** The first failure of the present series, or the stop after which it never came up again. */
export function downSince({ process: { times, couldNotSpawn }, history: { events } }: Facts): number {
  let since = couldNotSpawn ? times.start : times.stop || times.start;
  let hasComeUp = false;
  for (const { kind, at, isCrash } of events.toReversed()) {
    if (kind === 'stopped') return hasComeUp ? since : at - STOP_SECONDS;
    if ((kind === 'exited' && !isCrash) || (kind === 'spawned' && since - at > STEADY_SECONDS)) break;
    if (kind === 'success') hasComeUp = true;
    if (kind === 'exited') since = at;
  }
  return since;
}

/** The outages that a failure may follow from, one for each group: those that its output names, then those shortly before. */
export function earlierOutages(
  outages: Outage[],
  since: number,
  output: string,
): (Outage & { isNamed: boolean })[] {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [text];
  const words = new Set(wordsOf(output));
  const related = outages
    .map((outage) => {
      const { group, shortName } = outage.process;
      return {
        ...outage,
        isNamed: [group, shortName].some((name) => wordsOf(name).every((word) => words.has(word))),
      };
    })
    .filter(({ isNamed, since: then, process }) => {
      const window = RELATED_SECONDS[process.state === 'STOPPED' ? 'stopped' : 'failing'];
      return isNamed ? then < since + ORDER_SLACK_SECONDS : then < since && since - then < window;
    })
    .sort((a, b) => Number(b.isNamed) - Number(a.isNamed) || a.since - b.since);
  return related.filter(
    ({ host, process }, index) =>
      related.findIndex((other) => other.host === host && other.process.group === process.group) === index,
  );
}
