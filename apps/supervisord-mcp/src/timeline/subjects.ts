// The daemon's log names a process without its group, and a failed spawn names none.
import type { DaemonEvent, ProcessInfo } from '@quarterdeck/supervisord-client';
import { canMean, filterByName } from '../hosts/names.js';
import { DAEMON_LOG } from '../logs/source.js';

interface Subject {
  name: string;
  /** The processes that it may be, where the log does not tell. */
  candidates?: string[];
}

/** Tells whom an event concerns; undefined if that is none of those that `filter` means. */
export function subjectFinder(
  processes: ProcessInfo[],
  filter: string | undefined,
): (event: DaemonEvent) => Subject | undefined {
  const chosen = new Set(filter ? filterByName(processes, filter) : processes);
  const byShortName = new Map<string, ProcessInfo[]>();
  for (const process of processes)
    byShortName.set(process.shortName, [...(byShortName.get(process.shortName) ?? []), process]);

  return ({ kind, shortName, pid, reason }) => {
    if (kind === 'daemon_started' || kind === 'daemon_stopping') return { name: DAEMON_LOG.name };
    const named = shortName
      ? (byShortName.get(shortName) ?? [])
      : processes.filter(({ spawnError }) => spawnError === reason);
    if (named.length === 0) {
      // It has been removed since, or its command has been mended.
      const name = shortName || DAEMON_LOG.name;
      return !filter || (shortName && canMean(filter, { name, group: name, shortName }))
        ? { name }
        : undefined;
    }
    const owner = named.find((process) => process.pid === pid);
    const possible = owner ? [owner] : named;
    if (!possible.some((process) => chosen.has(process))) return undefined;
    if (possible.length === 1) return { name: possible[0]!.name };
    return shortName
      ? { name: shortName, candidates: possible.map(({ name }) => name) }
      : { name: DAEMON_LOG.name };
  };
}
