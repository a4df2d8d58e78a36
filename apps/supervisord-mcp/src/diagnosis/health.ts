import type { ProcessInfo } from '@quarterdeck/supervisord-client';

export function isUnhealthy({ state, hasCrashed }: ProcessInfo): boolean {
  return state === 'FATAL' || state === 'BACKOFF' || state === 'UNKNOWN' || hasCrashed;
}

/** A job that ended with one of its `exitcodes`. */
export function isFinished({ state, hasCrashed }: ProcessInfo): boolean {
  return state === 'EXITED' && !hasCrashed;
}

export function countStates(processes: { state: string }[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { state } of processes) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

/** @example "3 RUNNING, 1 FATAL" */
export function describeCounts(counts: Record<string, number>): string {
  const parts = Object.entries(counts).sort(([, a], [, b]) => b - a);
  return parts.map(([state, count]) => `${count} ${state}`).join(', ') || 'none are configured';
}
