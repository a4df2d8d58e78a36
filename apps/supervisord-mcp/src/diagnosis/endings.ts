// How a process's earlier runs ended, and the words for that.
import { countOf } from '@quarterdeck/base';
import { describeSpan } from '../time/moment.js';
import type { Facts } from './facts.js';
import type { History } from './history.js';

/** How its last run ended. Neither is set where that is unknown. */
export function endOf({ process, history: { lastEnd } }: Facts): { status?: number; signal?: string } {
  if (process.couldNotSpawn && process.spawnError) return {};
  if (process.exitStatus !== null && process.exitStatus >= 0) return { status: process.exitStatus };
  return { status: lastEnd?.exitStatus, signal: lastEnd?.signal };
}

/** What became of the runs before this one, as clauses to append. */
export function describePast(facts: Facts): string {
  const { process, history, restarts } = facts;
  if (wasKilled(history)) return '; its previous run ignored its stop signal and was killed with SIGKILL';
  if (history.lastEnd?.kind !== 'exited') return '';
  if (restarts.everySeconds && restarts.crashes === 0)
    return `; it runs in a loop, exiting cleanly about every ${describeSpan(restarts.everySeconds)}`;
  const how = history.lastEnd.isCrash ? ', unexpectedly,' : '';
  const count = restarts.count > 1 ? ` (${countOf(restarts.count, 'automatic restart')} lately)` : '';
  const age = describeSpan(process.times.now - process.times.stop);
  return `; its previous run ${describeEnd(facts)}${how} ${age} ago${count}`;
}

export function wasKilled({ lastEnd, events }: History): boolean {
  if (lastEnd?.kind !== 'stopped' || lastEnd.signal !== 'SIGKILL') return false;
  return events[events.findLastIndex(({ line }) => line === lastEnd.line) - 1]?.kind === 'killed';
}

export function describeEnd(facts: Facts): string {
  const { status, signal } = endOf(facts);
  if (status !== undefined) return `exited with status ${status}`;
  if (signal) return `was ended by ${signal}`;
  const what = facts.process.exitStatus === null ? 'exit status' : 'signal';
  return `ended, but the ${what} is uncertain, as ${whyUnknown(facts.history)}`;
}

export function whyUnknown({ namesakes }: History): string {
  return namesakes[0]
    ? `the daemon's log does not tell it from ${namesakes[0].name}`
    : "the daemon's log does not say (it has moved on, or lacks a logfile or loglevel=info)";
}
