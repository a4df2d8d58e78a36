// supervisord signals one pid. What that process started may run on, and the daemon never learns of it.
import path from 'node:path';
import {
  allStatuses,
  commandLineOf,
  countOf,
  Deadline,
  environmentOf,
  listSome,
  pollUntil,
  type ProcessStatus,
  sharesMountsWith,
  statusOf,
  treeOf,
} from '@quarterdeck/base';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';
import { isSupervisord } from '../hosts/is-supervisord.js';

/** Gives a warning, by name, for each target that has ended and left processes behind. */
export type SurvivorCheck = (signal: AbortSignal) => Promise<Map<string, string>>;

/** A child that got the signal too may take a moment longer than its parent. */
const GRACE_MS = 1000;

/** Call it before the stop, while the children can be told by their parent. It needs a daemon on this host. */
export async function watchForSurvivors(
  daemon: Daemon,
  targets: ProcessInfo[],
  signal: AbortSignal,
): Promise<SurvivorCheck> {
  const daemonPid = targets.length > 0 ? await daemon.localPid(signal) : undefined;
  if (!daemonPid) return () => Promise.resolve(new Map());
  const statuses = allStatuses();
  const marked = byMark(daemon, statuses, daemonPid);
  const families = targets.map(({ name, group, shortName, pid }) => {
    const root = statuses.find((status) => status.pid === pid);
    // Each program leads a process group. Those of earlier runs are known by their environment alone.
    const roots = [
      ...statuses.filter((status) => pid && status.group === pid),
      ...(marked.get(`${group}:${shortName}`) ?? []),
    ];
    return { name, root, members: treeOf(roots, statuses).filter((member) => member !== root) };
  });
  const find = (): Promise<{ name: string; alive: ProcessStatus[] }[]> =>
    Promise.resolve(
      families
        .filter(({ root }) => !root || !isAlive(root))
        .map(({ name, members }) => ({ name, alive: members.filter(isAlive) }))
        .filter(({ alive }) => alive.length > 0),
    );
  return async (later) => {
    const { value } = await pollUntil(find, (left) => left.length === 0, {
      deadline: Deadline.in(GRACE_MS),
      signal: later,
    });
    return new Map(value.map(({ name, alive }) => [name, describe(name, alive)]));
  };
}

function isAlive({ pid, startTicks }: ProcessStatus): boolean {
  const now = statusOf(pid);
  return now?.startTicks === startTicks && !now.isZombie;
}

/** The processes that carry this daemon's variables, by `group:name`. */
function byMark(
  { supervisor }: Daemon,
  statuses: ProcessStatus[],
  daemonPid: number,
): Map<string, ProcessStatus[]> {
  const marks = statuses.map((status) => {
    const variables = new Map(environmentOf(status.pid));
    const name = `${variables.get('SUPERVISOR_GROUP_NAME')}:${variables.get('SUPERVISOR_PROCESS_NAME')}`;
    return { status, name, url: variables.get('SUPERVISOR_SERVER_URL') };
  });
  const urls = new Set([
    supervisor.address.replace(/\/RPC2$/, ''),
    ...marks.filter(({ status }) => status.parent === daemonPid).map(({ url }) => url),
  ]);
  const found = new Map<string, ProcessStatus[]>();
  for (const { status, name, url } of marks) {
    if (url && urls.has(url) && !isElsewhere(status, daemonPid))
      found.set(name, [...(found.get(name) ?? []), status]);
  }
  return found;
}

/** Another daemon, as in a container, may have the same address and the same names. */
function isElsewhere({ pid, parent }: ProcessStatus, daemonPid: number): boolean {
  for (let above = parent; above > 0; above = statusOf(above)?.parent ?? 0) {
    if (above === daemonPid) return false;
    if (isSupervisord(above)) return true;
  }
  return sharesMountsWith(pid) !== sharesMountsWith(daemonPid);
}

/** Only the program's name is shown, as its arguments may hold any secret. */
function describe(name: string, alive: ProcessStatus[]): string {
  const named = alive.map(
    ({ pid }) => `pid ${pid} (${path.basename(commandLineOf(pid).split(/[\0\s]/, 1)[0]!)})`,
  );
  return (
    `${countOf(alive.length, 'process', 'processes')} that '${name}' started outlived a stop: ${listSome(named, 5)}. ` +
    'supervisord cannot end them: use kill. Then set stopasgroup=true, or have its script exec the program.'
  );
}
