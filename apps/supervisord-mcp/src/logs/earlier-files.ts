// A group that is added again gets new AUTO files. The old ones stay on disk, named without group or daemon.
import fs from 'node:fs/promises';
import path from 'node:path';
import { allStatuses, openFilesOf, startTimeOf, statusOf } from '@quarterdeck/base';
import { type ProcessInfo, type Stream } from '@quarterdeck/supervisord-client';
import { recentEvents } from './daemon-events.js';
import type { Daemon } from '../hosts/daemon.js';
import { isSupervisord } from '../hosts/is-supervisord.js';
import type { Clock } from '../time/clock.js';
import { autoFilesOf, mayBeFormerMember, parseAutoFile } from './auto-files.js';

interface OldFile {
  path: string;
  shortName: string;
  stream: Stream;
  /** Epoch seconds. `bornAt` is 0 where the file system does not tell. */
  bornAt: number;
  changedAt: number;
  isEmpty: boolean;
  isRotated: boolean;
}

export interface EarlierFile extends OldFile {
  /** The present groups that were added after its last line. */
  laterGroups: string[];
  /** Those of them that it may have belonged to; none for a program that is gone. */
  owners: string[];
  /** False if it may as well be a namesake's, of this daemon or another. */
  isCertain: boolean;
}

const EVENT_BYTES = 1024 * 1024;
/** A file's times come from a coarser clock than those in the daemon's log. */
const SLACK_SECONDS = 0.05;
/** A daemon makes its first files before it forks into the background. */
const FORK_SECONDS = 5;

/** The files that this daemon's processes no longer write to, newest first. We must share its files. */
export async function findEarlierFiles(
  daemon: Daemon,
  all: ProcessInfo[],
  clock: Clock,
  signal: AbortSignal,
): Promise<EarlierFile[]> {
  const unused = await unusedFiles(all);
  const status = unused.length > 0 ? statusOf((await daemon.localPid(signal)) ?? 0) : undefined;
  if (!status) return [];
  const startedAt = startTimeOf(status);
  const ofOthers = filesOfOtherDaemons(status.pid);
  const spawns = (await recentEvents(daemon, signal, EVENT_BYTES))
    .filter(({ kind }) => kind === 'spawned' && clock.isKnown)
    .map(({ shortName, time }) => ({ shortName, time: clock.toEpoch(time) }));
  /** Whether this daemon started that name while the file was in use; undefined if its log does not reach so far. */
  const wasSpawned = ({ shortName, bornAt, changedAt, isRotated }: OldFile): boolean | undefined => {
    const before = spawns.filter(({ time }) => time <= changedAt + SLACK_SECONDS);
    const from = isRotated ? 0 : bornAt - SLACK_SECONDS;
    if (before.some((spawn) => spawn.shortName === shortName && spawn.time >= from)) return true;
    return before.length > 0 && before[0]!.time <= bornAt ? false : undefined;
  };
  const isOfThisRun = ({ bornAt, changedAt }: OldFile): boolean =>
    changedAt >= startedAt - SLACK_SECONDS && (bornAt || changedAt) >= startedAt - FORK_SECONDS;
  const ours = unused.filter(
    (file) => isOfThisRun(file) && !ofOthers.has(file.path) && wasSpawned(file) !== false,
  );
  const addedAt = await timesOfAdding(all);
  return ours
    .flatMap((file): EarlierFile[] => {
      const later = all.filter(({ group }) => (addedAt.get(group) ?? Infinity) >= file.changedAt);
      const named = later.filter(({ shortName }) => shortName === file.shortName);
      const owners = groupsOf(
        named.length > 0 ? named : later.filter((process) => mayBeFormerMember(file.shortName, process)),
      );
      if (file.isEmpty || (owners.length === 0 && !wasSpawned(file))) return [];
      const isCertain =
        owners.length < 2 && !!wasSpawned(file) && !ours.some((other) => areRivals(file, other));
      return [
        { ...file, laterGroups: groupsOf(later).filter((group) => addedAt.has(group)), owners, isCertain },
      ];
    })
    .sort((a, b) => b.changedAt - a.changedAt);
}

function groupsOf(processes: ProcessInfo[]): string[] {
  return [...new Set(processes.map(({ group }) => group))];
}

/** One process has one file at a time, so two that were in use together are two processes'. */
function areRivals(a: OldFile, b: OldFile): boolean {
  const isNamesake = a !== b && a.shortName === b.shortName && a.stream === b.stream;
  return isNamesake && a.bornAt > 0 && a.bornAt <= b.changedAt && b.bornAt <= a.changedAt;
}

/** The AUTO files beside the present ones that carry this daemon's identifier. */
async function unusedFiles(all: ProcessInfo[]): Promise<OldFile[]> {
  const present = new Set(all.flatMap(autoFilesOf));
  const [sample] = present;
  if (!sample) return [];
  const [folder, { identifier }] = [path.dirname(sample), parseAutoFile(sample)!];
  const names = new Set(await fs.readdir(folder).catch(() => []));
  const files: OldFile[] = [];
  for (const name of names) {
    const [file, parts] = [path.join(folder, name), parseAutoFile(name)];
    if (parts?.identifier !== identifier || present.has(file)) continue;
    const stats = await fs.lstat(file).catch(() => undefined);
    if (!stats?.isFile()) continue;
    const isRotated = names.has(`${name}.1`);
    files.push({
      path: file,
      shortName: parts.shortName,
      stream: parts.stream,
      bornAt: stats.birthtimeMs / 1000,
      changedAt: stats.mtimeMs / 1000,
      isEmpty: stats.size === 0 && !isRotated,
      isRotated,
    });
  }
  return files;
}

/** A group was added when the oldest of its AUTO files was made, or earlier. */
async function timesOfAdding(all: ProcessInfo[]): Promise<Map<string, number>> {
  const times = new Map<string, number>();
  for (const process of all) {
    for (const file of autoFilesOf(process)) {
      const bornAt = (await fs.stat(file).catch(() => undefined))?.birthtimeMs;
      if (bornAt) times.set(process.group, Math.min(bornAt / 1000, times.get(process.group) ?? Infinity));
    }
  }
  return times;
}

function filesOfOtherDaemons(ownPid: number): Set<string> {
  const others = allStatuses().filter(
    ({ pid, parent }) => pid !== ownPid && parent !== ownPid && isSupervisord(pid),
  );
  return new Set(others.flatMap(({ pid }) => openFilesOf(pid)));
}
