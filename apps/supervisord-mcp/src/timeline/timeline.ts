import { configChanges } from '../config/changes.js';
import type { Daemon } from '../hosts/daemon.js';
import { canMean, filterByName, selectByName } from '../hosts/names.js';
import { DAEMON_LOG } from '../logs/source.js';
import type { Services } from '../services.js';
import { describeSpan } from '../time/moment.js';
import type { Entry } from './entry.js';
import { foldGroups } from './fold.js';
import { type LoggedEvents, loggedEvents, type Span } from './read.js';

/**
 * The daemon reports whole seconds, and a long list takes it a moment.
 * @limit How far a host's clock may be off before the timeline warns. Its times are never corrected.
 */
const MAX_SKEW_SECONDS = 5;

/** What happened on one host: the daemon's log, and the changes to its configuration, which it does not log. */
export async function timelineOf(
  daemon: Daemon,
  services: Services,
  span: Span,
  signal: AbortSignal,
): Promise<LoggedEvents> {
  const { since, until, name } = span;
  const processes = await daemon.supervisor.listProcesses(signal);
  const skew = processes[0] ? processes[0].times.now - Date.now() / 1000 : 0;
  const [logged, changes] = await Promise.all([
    loggedEvents(daemon, processes, span, signal),
    configChanges(daemon, services, signal),
  ]);
  const groups = new Set(name ? filterByName(processes, name).map(({ group }) => group) : []);
  const isWanted = (group?: string): boolean =>
    !name || !group || groups.has(group) || canMean(name, { name: group, group, shortName: group });
  const changed = changes
    .filter(({ time, group }) => time >= since && Math.floor(time) <= until && isWanted(group))
    .map(({ time, group = DAEMON_LOG.name, detail }): Entry => ({
      first: time,
      last: time,
      name: group,
      kind: 'config_changed',
      exit_status: null,
      count: 1,
      detail,
    }));
  const entries = [...foldGroups(logged.entries, processes), ...changed];
  // A name that has no process and no past is a slip, and this throws with the nearest ones.
  if (name && groups.size === 0 && entries.every((entry) => entry.name === DAEMON_LOG.name))
    selectByName(processes, name);
  const clockNote = `Its clock is ${describeSpan(Math.abs(skew))} ${skew > 0 ? 'ahead of' : 'behind'} the server's, and its times are its own.`;
  return {
    ...logged,
    entries: entries.map((entry) => ({ ...entry, host: daemon.host })),
    warnings: [...logged.warnings, ...(Math.abs(skew) > MAX_SKEW_SECONDS ? [clockNote] : [])],
  };
}
