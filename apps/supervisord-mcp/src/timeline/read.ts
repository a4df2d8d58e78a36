import { type Deadline, listSome } from '@quarterdeck/base';
import {
  type DaemonEvent,
  eventPages,
  firstTimeFrom,
  type Log,
  type ProcessInfo,
  wholeLog,
} from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';
import { maskOutput } from '../logs/masking.js';
import { isLogFault, openLog } from '../logs/source.js';
import { clockOf } from '../time/clock.js';
import { isoTime } from '../time/moment.js';
import type { Entry } from './entry.js';
import { Folding } from './fold.js';
import { subjectFinder } from './subjects.js';

export interface Span {
  /** Epoch seconds. `until` takes in the whole of its second. */
  since: number;
  until: number;
  name?: string;
  deadline: Deadline;
}

export interface LoggedEvents {
  entries: Entry[];
  /** Of the oldest line in reach. */
  begins?: number;
  /** Sentences on what the log cannot tell. */
  warnings: string[];
}

/**
 * A long span must not fill the memory.
 * @limit Timeline entries of one daemon. The reply then warns, with the `since` at which to go on.
 */
const MAX_ENTRIES = 20_000;
/** Before its start, the daemon logs a line for each included file. */
const OPENING_BYTES = 16 * 1024;
const DISORDER_SECONDS = 120;
const NO_LOG =
  "The daemon's log is missing or empty, so starts and exits are unknown. That takes a logfile under [supervisord] that is no device; else read the log of its container or service.";

/** What the daemon's own log says of a span. `processes` is every process of the daemon. */
export async function loggedEvents(
  daemon: Daemon,
  processes: ProcessInfo[],
  span: Span,
  signal: AbortSignal,
): Promise<LoggedEvents> {
  const log = await openLog(daemon, undefined, 'stdout', signal);
  try {
    return await scan(daemon, log, processes, span, signal);
  } catch (error) {
    if (!isLogFault(error)) throw error;
    return { entries: [], warnings: [NO_LOG] };
  } finally {
    await log.close();
  }
}

async function scan(
  daemon: Daemon,
  log: Log,
  processes: ProcessInfo[],
  span: Span,
  signal: AbortSignal,
): Promise<LoggedEvents> {
  const { since, until } = span;
  const source = await wholeLog(log);
  const size = await source.size();
  if (size === 0) return { entries: [], warnings: [NO_LOG] };
  const [{ toEpoch, isKnown }, firstTime, opening] = await Promise.all([
    clockOf(daemon, processes, signal),
    firstTimeFrom(source, 0),
    source.read(0, Math.min(size, OPENING_BYTES)),
  ]);
  const subjectOf = subjectFinder(processes, span.name);
  const folding = new Folding();
  let hasStarts = false;
  let haltedAt: number | undefined;
  let time = 0;
  let isDisordered = false;
  const latestPossible = (processes[0]?.times.now ?? Infinity) + DISORDER_SECONDS;
  reading: for await (const events of eventPages(source, (wall) => toEpoch(wall) < since)) {
    signal.throwIfAborted();
    for (const event of events) {
      const previous = time;
      time = toEpoch(event.time);
      isDisordered ||= (time < previous - DISORDER_SECONDS && previous >= since) || time > latestPossible;
      if (time < since) continue;
      if (Math.floor(time) > until) break reading;
      hasStarts ||= event.kind === 'spawned';
      const subject = subjectOf(event);
      if (!subject) continue;
      if (event.kind === 'success') folding.cameUp(subject.name);
      else folding.add(toEntry(daemon, { ...event, kind: event.kind, time }, subject));
    }
    if (folding.entries.length >= MAX_ENTRIES || span.deadline.hasPassed) {
      haltedAt = Math.max(time, since);
      break;
    }
  }

  const begins = firstTime && toEpoch(firstTime);
  const from = Math.max(since, begins ?? Infinity);
  // Nothing is lost before a log that opens with the daemon's start.
  const opensWithStart = /^(?:(?! (?:spawned|exited|stopped): )[^])*supervisord started with pid/.test(
    opening.toString(),
  );
  const lacksStarts =
    !hasStarts &&
    !haltedAt &&
    processes.some(
      ({ times, couldNotSpawn }) => !couldNotSpawn && times.start >= Math.floor(from) && times.start < until,
    );
  const reach = log.current.identity
    ? 'older files are gone'
    : 'rotated files are out of reach through the API';
  const warnings = [
    begins === undefined &&
      "The daemon's log does not begin with a time, so how far back it goes is unknown.",
    begins &&
      begins > since &&
      !opensWithStart &&
      `What happened before the log begins is unknown: ${reach}.`,
    lacksStarts && 'The log has no starts and no clean exits: that takes loglevel=info under [supervisord].',
    isDisordered &&
      "Times in the log run backwards or lie ahead: the daemon's clock or zone was changed, so events before that are misdated or missed.",
    !isKnown && "Nothing tells the daemon's time zone, so the server's is assumed.",
    haltedAt &&
      `Reading halted at ${isoTime(haltedAt)}, as the span is too full: pass that as since for the rest.`,
    log.current.wasCut && 'The log was rotated during the reading: call again.',
  ];
  return { entries: folding.entries, begins, warnings: warnings.filter((note) => typeof note === 'string') };
}

function toEntry(
  { redactor }: Daemon,
  {
    kind,
    time,
    exitStatus,
    signal,
    isCrash,
    reason,
  }: DaemonEvent & { kind: Exclude<DaemonEvent['kind'], 'success'> },
  { name, candidates }: { name: string; candidates?: string[] },
): Entry {
  return {
    first: time,
    last: time,
    name,
    kind: kind === 'spawned' ? 'started' : kind,
    exit_status: exitStatus ?? null,
    count: 1,
    signal: kind === 'killed' ? 'SIGKILL' : signal,
    expected: kind === 'exited' ? !isCrash : undefined,
    detail: candidates ? `one of ${listSome(candidates, 5)}` : reason && maskOutput(reason, redactor, 200),
  };
}
