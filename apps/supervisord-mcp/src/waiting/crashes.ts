// autorestart hides a crash from the next poll, but the pid and the time of the last end give it away.
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import { gatherFacts } from '../diagnosis/facts.js';
import { type Failure, failuresFrom } from '../diagnosis/failures.js';
import { isUnhealthy } from '../diagnosis/health.js';
import type { Daemon } from '../hosts/daemon.js';

export interface Crash extends Failure {
  name: string;
  /** False where it ended and runs again, but the daemon's log does not say how it ended. */
  isCertain: boolean;
}

/** The crashes between two readings of the same processes. A clean exit or a stop on request is none. */
export async function crashesBetween(
  daemon: Daemon,
  before: ProcessInfo[],
  after: ProcessInfo[],
  signal: AbortSignal,
): Promise<Crash[]> {
  const ended = after.map((now, index) => ({ now, then: before[index]! })).filter(hasEnded);
  if (ended.length === 0) return [];
  const all = await daemon.supervisor.listProcesses(signal);
  const facts = await gatherFacts(
    daemon,
    ended.map(({ now }) => now),
    all,
    signal,
  );
  const suspects = ended.flatMap(({ now, then }, index) => {
    const known = facts[index]!;
    const { lastEnd, events } = known.history;
    const later = events.slice(
      events.findLastIndex(({ kind, pid }) => kind === 'spawned' && pid === then.pid) + 1,
    );
    const isCertain =
      isUnhealthy(now) ||
      lastEnd?.isCrash === true ||
      (then.pid !== null && later.some(({ isCrash, at }) => isCrash && at >= then.times.now));
    return isCertain || (!lastEnd && now.pid && then.state !== 'STOPPING') ? [{ ...known, isCertain }] : [];
  });
  const failures = await failuresFrom(daemon, suspects, signal);
  return suspects.map(({ process: { name }, isCertain }) => ({ name, isCertain, ...failures.get(name)! }));
}

function hasEnded({ now, then }: Record<'now' | 'then', ProcessInfo>): boolean {
  if (now.couldNotSpawn) return !then.couldNotSpawn || now.times.start !== then.times.start;
  // An apply replaces the process with one that has never ended.
  return (
    now.times.stop > 0 && (now.times.stop !== then.times.stop || (then.pid !== null && now.pid !== then.pid))
  );
}

export function describeCrash({ name, cause, isCertain }: Crash): string {
  return isCertain
    ? `Process '${name}' crashed: ${cause}.`
    : `Process '${name}' ended and was started again; the daemon's log does not say whether it crashed.`;
}
