// Decides whether the files are good, and if so keeps a copy.
import { isDeepStrictEqual } from 'node:util';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import { isUnhealthy } from '../diagnosis/health.js';
import type { Daemon } from '../hosts/daemon.js';
import { autoFilesOf } from '../logs/auto-files.js';
import type { Services } from '../services.js';
import { Copies, type Notes } from './copies.js';
import { type Definition, definitionsOf, differingGroups } from './definitions.js';
import { digestOf, pathsOf, readFiles, stampOf } from './files.js';
import { isGroupUp } from './is-up.js';
import { findFiles, type LocalFiles, runOf } from './main-file.js';
import { mix } from './mix.js';
import { groupsIn, pendingChanges, unlessRejected } from './read.js';

export interface Sighting extends Pick<LocalFiles, 'main' | 'patterns' | 'pid'> {
  /** Of the files, when they were read. */
  stamp: string;
  /** Whether they are the last good copy and match what runs. */
  isKept: boolean;
}

/**
 * A group that failed to come up may be RUNNING between two crashes.
 * @limit How long a config version whose apply failed must run, passing its probe, before it is copied as good.
 */
const RECOVERED_SECONDS = 10;

/** What a group loses when it is applied again: its runs, and the random names of its AUTO logs. */
export function traitsOf(group: string, all: ProcessInfo[]): string[] {
  return all
    .filter((process) => process.group === group)
    .flatMap((process) => [
      ...(process.pid ? [`${process.pid}@${process.times.start}`] : []),
      ...autoFilesOf(process),
    ]);
}

/**
 * Notes which version of each group runs, and copies the files if they match it and what differs from the last
 * copy is up. `verified` names the groups of a change that has just succeeded: those are kept in any case.
 */
export async function keepCopy(
  daemon: Daemon,
  services: Services,
  signal: AbortSignal,
  verified: string[] = [],
): Promise<Sighting | undefined> {
  const local = await findFiles(daemon, services, signal);
  if (!local) return undefined;
  const { main, patterns, pid, env } = local;
  const found = await pendingChanges(daemon, signal).catch(unlessRejected);
  const sighting = { main, patterns, pid, stamp: stampOf(pathsOf(local)), isKept: false };
  // After an edit in between, the daemon's answer may be about other bytes than ours.
  if (!found || digestOf(readFiles(main, env)) !== digestOf(local)) return sighting;
  const [pending, processes] = [groupsIn(found.changes), found.processes];
  const defined = definitionsOf(local);
  const active = new Set(processes.map(({ group }) => group));
  // The daemon has read something that we have not.
  if ([...active].some((group) => !defined.has(group) && !pending.includes(group))) return sighting;

  const copies = new Copies(services.home, main);
  const proven = verified.filter((group) => !pending.includes(group));
  const seenBefore = new Map(copies.readNotes().running.map(({ group, settings }) => [group, settings]));
  // A new version is noted only once it can be judged.
  const isStarting = (group: string): boolean =>
    seenBefore.has(group) &&
    processes.some((process) => process.group === group && process.state === 'STARTING');
  copies.editNotes((notes) => {
    notes.run = runOf(pid);
    notes.running = [...active].flatMap((group) =>
      pending.includes(group) || isStarting(group)
        ? notes.running.filter((seen) => seen.group === group)
        : { group, settings: defined.get(group)!.settings, traits: traitsOf(group, processes) },
    );
  });

  const last = copies.last();
  const good = last && definitionsOf(last);
  const { doubts } = copies.readNotes();
  // The first copy takes the daemon as it is, with whatever has always been down.
  const unproven = (good ? differingGroups(defined, good) : [...defined.keys()]).filter((group) => {
    const definition = defined.get(group);
    return definition && !proven.includes(group) && (good ?? doubts[definition.hash]);
  });
  const areGood = async (groups: string[]): Promise<boolean> => {
    for (const group of groups) {
      const doubt = doubts[defined.get(group)!.hash];
      if (!(await isGood(daemon, group, processes, { doubt, before: good?.get(group) }, signal)))
        return false;
    }
    return true;
  };
  sighting.isKept = pending.length === 0 && (await areGood(unproven));

  if (!sighting.isKept) {
    // What someone else has applied with success must not be undone along with another group's fault or edit.
    const foreign = unproven.filter(
      (group) =>
        !pending.includes(group) && !isDeepStrictEqual(seenBefore.get(group), defined.get(group)!.settings),
    );
    const kept = [...proven, ...((await areGood(foreign)) ? foreign : [])];
    const partly = last && kept.length > 0 && mix(last, local, kept);
    if (partly) copies.save(partly);
    return sighting;
  }
  copies.editNotes((notes) => {
    for (const group of unproven) delete notes.doubts[defined.get(group)!.hash];
    // A rollback must not go back to a version that never worked.
    if (last) return;
    for (const { group } of processes.filter(isUnhealthy)) notes.doubts[defined.get(group)!.hash] = 'failed';
  });
  copies.save(local);
  return sighting;
}

async function isGood(
  daemon: Daemon,
  group: string,
  all: ProcessInfo[],
  { doubt, before }: { doubt?: Notes['doubts'][string]; before?: Definition },
  signal: AbortSignal,
): Promise<boolean> {
  const members = all.filter((process) => process.group === group);
  const isYoung = ({ uptimeSeconds }: ProcessInfo): boolean => (uptimeSeconds ?? 0) < RECOVERED_SECONDS;
  if (doubt?.startsWith('failed') && members.some(isYoung)) return false;
  // Another server may share the home folder and lack the probe.
  if (doubt === 'failed_probed' && (await daemon.probes.assign(members, signal)).size === 0) return false;
  // What is started by hand need not be up, unless it takes the place of a version that started by itself.
  const mayIdle =
    !doubt &&
    (!before || before.sections.some(({ values }) => /^(f|n|off|0)/i.test(values.get('autostart') ?? '')));
  const isIdle = ({ state, times }: ProcessInfo): boolean => state === 'STOPPED' && times.start === 0;
  return isGroupUp(daemon, group, mayIdle ? all.filter((process) => !isIdle(process)) : all, signal);
}
