import type { SupervisordClient } from '../client.js';

/** What the daemon's own log says of a process. It names processes without their group. */
export interface DaemonEvent {
  /** `exited` by itself; `stopped` on request; `killed` for ignoring its stop signal; `gave_up` on its starts. */
  kind: 'spawned' | 'success' | 'exited' | 'stopped' | 'killed' | 'gave_up';
  shortName: string;
  /** Seconds in the daemon's unknown time zone, so only differences mean anything. */
  time: number;
  pid?: number;
  exitStatus?: number;
  signal?: string;
  line: string;
}

const WINDOW_BYTES = 64 * 1024;
const LINE = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d),(\d{3}) [A-Z]{4} (.*)$/;
const END = String.raw`(?<name>\S+) \((?:exit status (?<status>\d+)|terminated by (?<signal>\w+))`;
const SHAPES: [DaemonEvent['kind'], RegExp][] = [
  ['spawned', /^spawned: '(?<name>\S+)' with pid (?<pid>\d+)/],
  ['success', /^success: (?<name>\S+) entered RUNNING/],
  ['killed', /^killing '(?<name>\S+)' \((?<pid>\d+)\) with SIGKILL/],
  ['gave_up', /^gave up: (?<name>\S+) entered FATAL/],
  ['exited', new RegExp(`^exited: ${END}`)],
  ['stopped', new RegExp(`^stopped: ${END}`)],
];

/** The latest events, oldest first; none if the daemon keeps no readable log. Only here are true exit statuses. */
export async function recentEvents(
  client: SupervisordClient,
  signal?: AbortSignal,
  windowBytes = WINDOW_BYTES,
): Promise<DaemonEvent[]> {
  // A window that begins inside a character fails, and one of four in a row does not.
  for (let shift = 0; shift < 4; shift++) {
    const [text] = await client.batch([['readLog', -(windowBytes + shift), 0]], signal);
    if (typeof text === 'string') return parseEvents(text);
  }
  return [];
}

/** Events from before the daemon's last start are left out. */
export function parseEvents(text: string): DaemonEvent[] {
  let events: DaemonEvent[] = [];
  for (const line of text.split('\n')) {
    const [, day, clock, ms, message = ''] = LINE.exec(line) ?? [];
    if (message.startsWith('supervisord started with pid')) events = [];
    for (const [kind, shape] of SHAPES) {
      const { name, pid, status, signal } = shape.exec(message)?.groups ?? {};
      if (!name) continue;
      events.push({
        kind,
        shortName: name,
        time: Date.parse(`${day}T${clock}.${ms}Z`) / 1000,
        pid: pid ? Number(pid) : undefined,
        exitStatus: status ? Number(status) : undefined,
        signal,
        line,
      });
    }
  }
  return events;
}
