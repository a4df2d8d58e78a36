import type { SupervisordClient } from '../client.js';

/** What the daemon's own log says of a process. It names processes without their group. */
export interface DaemonEvent {
  /** `exited` by itself; `stopped` on request; `killed` for ignoring its stop signal; `gave_up` on its starts. */
  kind:
    | 'spawned'
    | 'success'
    | 'exited'
    | 'stopped'
    | 'killed'
    | 'gave_up'
    | 'spawn_failed'
    | 'daemon_started'
    | 'daemon_stopping';
  /** Empty for the daemon's own events, and for `spawn_failed`, whose line names no process. */
  shortName: string;
  /** Seconds in the daemon's unknown time zone, so only differences mean anything. */
  time: number;
  pid?: number;
  exitStatus?: number;
  signal?: string;
  /** An exit before its `startsecs`, or outside its `exitcodes`. */
  isCrash: boolean;
  reason?: string;
  line: string;
}

const STAMP = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d),(\d{3}) [A-Z]{4} /;
const STAMP_LENGTH = '2000-01-01 00:00:00,000 INFO '.length;
const END = String.raw`(?<name>\S+) \((?:exit status (?<status>\d+)|terminated by (?<signal>\w+))`;
const SHAPES: [DaemonEvent['kind'], RegExp][] = [
  ['spawned', /^spawned: '(?<name>\S+)' with pid (?<pid>\d+)/],
  ['success', /^success: (?<name>\S+) entered RUNNING/],
  ['killed', /^killing '(?<name>\S+)' \((?<pid>\d+)\) with SIGKILL/],
  ['gave_up', /^gave up: (?<name>\S+) entered FATAL/],
  ['exited', new RegExp(`^exited: ${END}`)],
  ['stopped', new RegExp(`^stopped: ${END}`)],
  ['spawn_failed', /^spawnerr: (?<reason>.*)/],
  ['daemon_started', /^supervisord started with pid (?<pid>\d+)/],
  ['daemon_stopping', /^received (?<signal>\w+) indicating (?<reason>exit|restart) request/],
];

/** The end of the daemon's current log, through the API; empty if it keeps none that is readable. */
export async function daemonLogEnd(
  client: SupervisordClient,
  windowBytes: number,
  signal?: AbortSignal,
): Promise<string> {
  // A window that begins inside a character fails, and one of four in a row does not.
  for (let shift = 0; shift < 4; shift++) {
    const [text] = await client.batch([['readLog', -(windowBytes + shift), 0]], signal);
    if (typeof text === 'string') return text;
  }
  return '';
}

/** Events from before the daemon's last start are left out. */
export function parseEvents(text: string): DaemonEvent[] {
  const events = allEventsIn(text);
  return events.slice(events.findLastIndex(({ kind }) => kind === 'daemon_started') + 1);
}

/** The events of every run that the text covers, oldest first. */
export function allEventsIn(text: string): DaemonEvent[] {
  return text.split('\n').flatMap((line) => parseEvent(line) ?? []);
}

function parseEvent(line: string): DaemonEvent | undefined {
  const message = line.slice(STAMP_LENGTH);
  for (const [kind, shape] of SHAPES) {
    const found = shape.exec(message);
    const time = found && wallTimeOf(line);
    if (!time) continue;
    const { name = '', pid, status, signal, reason } = found.groups ?? {};
    return {
      kind,
      shortName: name,
      time,
      pid: pid ? Number(pid) : undefined,
      exitStatus: status ? Number(status) : undefined,
      signal,
      isCrash: kind === 'exited' && message.includes('; not expected)'),
      reason,
      line,
    };
  }
  return undefined;
}

/** The time of a line in the daemon's log, as `DaemonEvent` counts it. The lines of a traceback have none. */
export function wallTimeOf(line: string): number | undefined {
  const [, day, clock, ms] = STAMP.exec(line) ?? [];
  return (day && Date.parse(`${day}T${clock}.${ms}Z`) / 1000) || undefined;
}
