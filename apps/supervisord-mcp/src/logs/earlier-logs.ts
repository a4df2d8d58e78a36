// What processes logged before their group was last applied.
import { type DaemonEvent, type ProcessInfo, type Stream } from '@quarterdeck/supervisord-client';
import { recentEvents, recentRestart } from './daemon-events.js';
import type { Daemon } from '../hosts/daemon.js';
import { listNames } from '../hosts/names.js';
import { type Clock, SLACK_SECONDS } from '../time/clock.js';
import { isoTime } from '../time/moment.js';
import { autoFilesOf, mayBeFormerMember } from './auto-files.js';
import { type EarlierFile, findEarlierFiles } from './earlier-files.js';

export interface EarlierLog {
  path: string;
  /** The short name alone where the group is not known. */
  name: string;
  stream: Stream;
  isCertain: boolean;
}

interface Question {
  chosen: ProcessInfo[];
  /** Every process of the daemon. */
  all: ProcessInfo[];
  clock: Clock;
  since?: number;
}

/** The daemon starts a group's members in one pass of its loop. */
const TOGETHER_SECONDS = 0.2;

/** @limit How long a reply without `since` warns that a restart of the daemon deleted its `AUTO` logs. */
const RESTART_SECONDS = 3600;

/** The earlier files of the chosen processes, newest first, and warnings of what is not among them. */
export async function earlierLogs(
  daemon: Daemon,
  question: Question,
  signal: AbortSignal,
): Promise<{ logs: EarlierLog[]; warnings: string[] }> {
  const { chosen, clock, since = Date.now() / 1000 - RESTART_SECONDS } = question;
  const found = await beforeApplies(daemon, question, signal);
  const restart =
    chosen.some((process) => autoFilesOf(process).length > 0) && (await recentRestart(daemon, signal));
  const restartedAt = restart ? clock.toEpoch(restart.time) : -Infinity;
  if (restartedAt > since)
    found.warnings.push(
      `AUTO logs${daemon.host ? ` on ${daemon.host}` : ''} begin at ${isoTime(restartedAt)}, when the daemon restarted; unless nocleanup is set, it deleted the earlier ones.`,
    );
  return found;
}

async function beforeApplies(
  daemon: Daemon,
  question: Question,
  signal: AbortSignal,
): Promise<{ logs: EarlierLog[]; warnings: string[] }> {
  const { chosen, all, clock, since = 0 } = question;
  const onHost = daemon.host ? ` on ${daemon.host}` : '';
  if (chosen.length === 0) return { logs: [], warnings: [] };
  if (!(await daemon.sharesFiles(signal))) {
    const groups = await groupsAddedAgain(daemon, question, signal);
    const warning = `The logs of ${listNames(groups)}${onHost} probably begin at the last apply: the daemon's log shows earlier runs, whose AUTO files the API cannot reach. They stay in its childlogdir until it restarts.`;
    return { logs: [], warnings: groups.length > 0 ? [warning] : [] };
  }
  const names = new Set(chosen.map(({ name }) => name));
  const isWhole = (group: string): boolean =>
    all.every((each) => each.group !== group || names.has(each.name));
  const isWanted = ({ owners, shortName }: EarlierFile): boolean =>
    chosen.length === all.length ||
    owners.some(isWhole) ||
    chosen.some((process) => process.shortName === shortName && owners.includes(process.group));
  const files = (await findEarlierFiles(daemon, all, clock, signal)).filter(
    ({ changedAt }) => changedAt >= Math.floor(since),
  );
  const strays = files.filter(
    (file) => !isWanted(file) && file.owners.length === 0 && file.laterGroups.some(isWhole),
  );
  const warning = `There are earlier files of ${listNames([...new Set(strays.map(({ shortName }) => `'${shortName}'`))])}${onHost}, whose group cannot be told; search_logs without a name reads them.`;
  return { logs: files.filter(isWanted).map(toLog), warnings: strays.length > 0 ? [warning] : [] };
}

function toLog({ path, shortName, stream, owners: [group = shortName], isCertain }: EarlierFile): EarlierLog {
  const name = isCertain && group !== shortName ? `${group}:${shortName}` : shortName;
  return { path, name, stream, isCertain };
}

/** The API has no trace of an apply, but the daemon's log may show the end of a run that no present process had. */
async function groupsAddedAgain(
  daemon: Daemon,
  { chosen, all, clock, since = 0 }: Question,
  signal: AbortSignal,
): Promise<string[]> {
  const withAutoFiles = chosen.filter((process) => autoFilesOf(process).length > 0);
  if (withAutoFiles.length === 0) return [];
  const readAt = all[0]?.times.now ?? 0;
  const events = await recentEvents(daemon, signal);
  const ends = new Map(
    events
      .filter(({ kind }) => kind === 'exited' || kind === 'stopped')
      .map(({ shortName, time }) => [shortName, clock.toEpoch(time)]),
  );
  // A run may have ended since `all` was read.
  const present = [...ends.values()].some((time) => time >= readAt)
    ? await daemon.supervisor.listProcesses(signal)
    : all;
  const groups = new Set(
    withAutoFiles.filter((process) => joinedLater(process, all, events)).map(({ group }) => group),
  );
  for (const [name, endedAt] of ends) {
    const named = present.filter(({ shortName }) => shortName === name);
    if (endedAt < since || named.some(({ times }) => times.stop > 0)) continue;
    const heirs =
      named.length > 0
        ? named.filter(({ times }) => !times.start || !clock.isKnown || times.start > endedAt - SLACK_SECONDS)
        : present.filter((process) => mayBeFormerMember(name, process));
    for (const { group } of heirs) groups.add(group);
  }
  return [...groups]
    .filter((name) => withAutoFiles.some(({ group }) => group === name))
    .map((name) => `'${name}'`);
}

/** Whether its first start came together with a later one of another copy, as when `numprocs` is raised. */
function joinedLater(process: ProcessInfo, all: ProcessInfo[], events: DaemonEvent[]): boolean {
  const first = events.find(({ shortName }) => shortName === process.shortName);
  if (first?.kind !== 'spawned') return false;
  const spawns = events.filter(({ kind }) => kind === 'spawned');
  const earlier = new Set(
    spawns.filter(({ time }) => time < first.time - TOGETHER_SECONDS).map(({ shortName }) => shortName),
  );
  return spawns.some(
    ({ shortName, time }) =>
      Math.abs(time - first.time) < TOGETHER_SECONDS &&
      earlier.has(shortName) &&
      mayBeFormerMember(shortName, process) &&
      all.some((other) => other.group === process.group && other.shortName === shortName),
  );
}
