/** A row of `list_processes`. */
export interface Process {
  host?: string;
  name: string;
  state: string;
  pid: number | null;
  uptime_seconds?: number;
  detail?: string;
  flapping?: boolean;
  probe?: 'passed' | 'failed';
  ending?: 'finished' | 'crashed' | 'killed';
  cpu_percent?: number;
  memory_mb?: number;
}

export type Health = 'unhealthy' | 'running' | 'stopped';

const UNHEALTHY = new Set(['fatal', 'backoff', 'unknown', 'crashed', 'killed', 'flapping', 'unresponsive']);

/** One word for how a process is. supervisord's state calls a crash loop RUNNING, and a crash or a kill EXITED. */
export function conditionOf({ state, flapping, probe, ending }: Process): string {
  if (probe === 'failed') return 'unresponsive';
  return flapping ? 'flapping' : (ending ?? state.toLowerCase());
}

/** Between two runs of a crash loop a process is EXITED, and must still be offered a stop. */
export const isUp = ({ state, flapping = false }: Process): boolean =>
  ['RUNNING', 'STARTING', 'BACKOFF'].includes(state) || (flapping && state === 'EXITED');

export function healthOf(process: Process): Health {
  if (UNHEALTHY.has(conditionOf(process))) return 'unhealthy';
  return isUp(process) ? 'running' : 'stopped';
}

/** What a start, stop or restart came to. */
export interface ActionResult {
  text: string;
  hint?: string;
  status: 'ok' | 'warning' | 'error';
  /** By this browser's clock. */
  at: number;
  /** The process as the action left it, or after a failure as it was before. */
  process: Pick<Process, 'state' | 'pid'>;
}

/** A success holds while the process stays as it was left, and a failure until another run has come up. */
export function stillHolds(
  { status, at, process: then }: ActionResult,
  now: Process,
  readAt: number,
): boolean {
  if (readAt < at) return true;
  if (status === 'error') return now.state !== 'RUNNING' || now.pid === then.pid;
  return now.state === then.state && now.pid === then.pid;
}

/** An entry of `get_timeline`. */
export interface TimelineEvent {
  time: string;
  host?: string;
  name: string;
  kind: string;
  exit_status: number | null;
  count: number;
  signal?: string;
  expected?: boolean;
  last_time?: string;
  processes?: number;
  detail?: string;
}

export const isMishap = ({ kind, expected }: TimelineEvent): boolean =>
  expected === false || ['killed', 'gave_up', 'spawn_failed'].includes(kind);

/** The daemon logs a death by a signal as an exit, and names the signal of an orderly stop too. */
export const wordFor = ({ kind, signal }: TimelineEvent): string =>
  kind === 'exited' && signal ? 'killed' : kind;
