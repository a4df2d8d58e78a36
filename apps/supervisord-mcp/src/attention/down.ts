import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import pLimit from 'p-limit';
import { type Facts, gatherFacts } from '../diagnosis/facts.js';
import { failuresFrom } from '../diagnosis/failures.js';
import { mayFlap, WINDOW_SECONDS } from '../diagnosis/flapping.js';
import { isFinished, isUnhealthy } from '../diagnosis/health.js';
import type { Daemon } from '../hosts/daemon.js';
import { type CrashSeries, crashSeriesOf, MIN_RECOVERY_SECONDS } from './crash-series.js';

export interface Down {
  process: ProcessInfo;
  /** Epoch seconds. */
  since: number | undefined;
  summary: string;
  /** The summary has the program's last words, if it has any. */
  hasReadOutput: boolean;
}

/** When hundreds fail at once, each reading explains this many more. */
const MAX_OUTPUTS_READ = 40;

/** The last reading of each daemon. It spares the logs of what has not changed. */
const lastReadings = new WeakMap<Daemon, Map<string, Down>>();

const isUp = ({ state }: ProcessInfo): boolean => state === 'RUNNING' || state === 'STARTING';

const isSameRun = (a: ProcessInfo, b: ProcessInfo): boolean =>
  a.state === b.state && a.times.start === b.times.start && a.times.stop === b.times.stop;

const isRestartedLately = (process: ProcessInfo): boolean =>
  isUp(process) && process.times.stop > 0 && process.times.now - process.times.start < WINDOW_SECONDS;

function isDown({ process, history }: Facts, series: CrashSeries | undefined, wasDown: boolean): boolean {
  const isLogged = history.events.some(({ kind }) => kind === 'spawned');
  if (isUp(process)) {
    const uptime = process.uptimeSeconds ?? 0;
    if (!isLogged) return wasDown && uptime < MIN_RECOVERY_SECONDS;
    return series?.isPersistent === true && uptime < series.recoverySeconds;
  }
  // The daemon may be about to start it again.
  const mayRespawn = process.state === 'EXITED' && mayFlap(process);
  return !mayRespawn || wasDown || series?.isPersistent === true || !isLogged;
}

function headlineOf(process: ProcessInfo, series: CrashSeries | undefined): string {
  if (process.state === 'FATAL') return 'It fails to start, and supervisord has given up';
  if (process.state === 'UNKNOWN') return 'supervisord has lost track of it';
  if (isFinished(process)) return 'It has ended, although its probe says that it should stay up';
  const hasStayedDown = process.state === 'EXITED' && !(mayFlap(process) && series?.isPersistent);
  return hasStayedDown ? 'It has crashed' : 'It keeps crashing';
}

function sinceOf(
  { process, history, logBegins = Infinity }: Facts,
  series: CrashSeries | undefined,
): number | undefined {
  const first = history.events.find(({ at }) => at === series?.since);
  // A series may have begun before the part of the log that was read.
  if (series && first && first.time - logBegins > series.recoverySeconds && !process.couldNotSpawn)
    return series.since;
  const isAtRest = process.state === 'FATAL' || (process.state === 'EXITED' && !mayFlap(process));
  return (isAtRest && (process.couldNotSpawn ? process.times.start : process.times.stop)) || undefined;
}

/** The processes that are down, or in a crash loop. Only the daemon's log and their own are read. */
export async function findDown(daemon: Daemon, all: ProcessInfo[], signal: AbortSignal): Promise<Down[]> {
  const earlier = lastReadings.get(daemon);
  // What has a probe is a server, so it fails even by ending cleanly.
  const servers = await daemon.probes.assign(all.filter(isFinished), signal);
  const unchanged: Down[] = [];
  const suspects: ProcessInfo[] = [];
  for (const process of all) {
    const known = earlier?.get(process.name);
    const isKnown = known?.hasReadOutput && isSameRun(known.process, process) && !mayFlap(known.process);
    if (isRestartedLately(process)) suspects.push(process);
    else if (!isUnhealthy(process) && !servers.has(process.name)) continue;
    else if (isKnown) unchanged.push(known);
    else suspects.push(process);
  }

  const judged = (await gatherFacts(daemon, suspects, all, signal))
    .map((facts) => ({
      facts,
      series: crashSeriesOf(facts.history.events),
      known: earlier?.get(facts.process.name),
    }))
    .filter(({ facts, series, known }) => isDown(facts, series, known !== undefined));
  const changed = await pLimit(4).map(judged, async ({ facts, series, known }, index): Promise<Down> => {
    const { process } = facts;
    const hasReadOutput = index < MAX_OUTPUTS_READ;
    const { cause } = (await failuresFrom(daemon, [facts], signal, Number(hasReadOutput))).get(process.name)!;
    const isSameSeries = known && (!series || series.since <= known.process.times.now + 1);
    return {
      process,
      since: (isSameSeries ? known.since : undefined) ?? sinceOf(facts, series),
      summary: `${headlineOf(process, series)}: ${cause}.`,
      hasReadOutput,
    };
  });
  const down = [...unchanged, ...changed];
  lastReadings.set(daemon, new Map(down.map((each) => [each.process.name, each])));
  return down;
}
