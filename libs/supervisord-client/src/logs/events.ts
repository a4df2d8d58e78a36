import type { SupervisordClient } from '../client.js';

/** What the daemon's own log says of a process. It names processes without their group. */
export type DaemonEvent = { shortName: string } & (
  | { kind: 'spawned' | 'killed'; pid: number }
  | { kind: 'exited'; exitStatus: number | null; signal: string | null }
);

const WINDOW_BYTES = 64 * 1024;
const EVENT =
  /^\S+ \S+ [A-Z]{4} (?:spawned: '(?<spawned>\S+)' with pid (?<pid>\d+)|killing '(?<killed>\S+)' \((?<killedPid>\d+)\) with SIGKILL|exited: (?<exited>\S+) \((?:exit status (?<status>\d+)|terminated by (?<signal>\w+)))/gm;

/** The latest events, oldest first; none if the daemon keeps no readable log. Only here are true exit statuses. */
export async function recentEvents(client: SupervisordClient, signal?: AbortSignal): Promise<DaemonEvent[]> {
  // A window that begins inside a character fails, and one of four in a row does not.
  for (let shift = 0; shift < 4; shift++) {
    const [text] = await client.batch([['readLog', -(WINDOW_BYTES + shift), 0]], signal);
    if (typeof text === 'string') return [...text.matchAll(EVENT)].map(({ groups = {} }) => toEvent(groups));
  }
  return [];
}

function toEvent({
  spawned,
  pid,
  killed,
  killedPid,
  exited = '',
  status,
  signal,
}: Partial<Record<string, string>>): DaemonEvent {
  if (spawned) return { kind: 'spawned', shortName: spawned, pid: Number(pid) };
  if (killed) return { kind: 'killed', shortName: killed, pid: Number(killedPid) };
  return {
    kind: 'exited',
    shortName: exited,
    exitStatus: status ? Number(status) : null,
    signal: signal ?? null,
  };
}
