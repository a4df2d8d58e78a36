// Folds repeats into counts: those of one process over time, and those of a whole group at once.
import type { Named } from '../hosts/names.js';
import type { Entry } from './entry.js';

/** One process's present series of starts and ends, such as a crash loop. */
interface Series {
  entries: Map<string, Entry>;
  lastEnd?: Entry;
  /** Whether the latest run reached RUNNING. */
  hasComeUp: boolean;
}

/**
 * Crashes further apart may have different causes, and one entry would date the later too early.
 * @limit The gap up to which the timeline folds a process's crashes into one entry.
 */
const CRASH_GAP_SECONDS = 60;
/** @limit The span in which all members of a group of three or more must do the same to share one timeline entry. */
const GROUP_GAP_SECONDS = 5;
const MIN_GROUP_SIZE = 3;

const keyOf = ({ kind, exit_status, signal, expected, detail }: Entry): string =>
  JSON.stringify([kind, exit_status, signal, expected, detail]);

function absorb(entry: Entry, repeat: Entry): void {
  entry.count += repeat.count;
  entry.last = Math.max(entry.last, repeat.last);
}

/** Takes events in order. Its size grows with the entries, not with the events. */
export class Folding {
  readonly entries: Entry[] = [];
  private readonly series = new Map<string, Series>();

  cameUp(name: string): void {
    const series = this.series.get(name);
    if (series) series.hasComeUp = true;
  }

  add(event: Entry): void {
    const { name, kind } = event;
    if (kind === 'daemon_started') this.series.clear();
    const series = this.series.get(name) ?? { entries: new Map<string, Entry>(), hasComeUp: true };
    this.series.set(name, series);
    if (kind === 'started') series.hasComeUp = false;
    else if (kind === 'exited' || kind === 'spawn_failed') {
      if (!continues(series, event)) series.entries = new Map(keepsStart(series) ? series.entries : []);
      series.lastEnd = { ...event };
    } else {
      // A stop or a give-up ends the series, and is told each time.
      this.series.delete(name);
      this.entries.push(event);
      return;
    }
    const earlier = series.entries.get(keyOf(event));
    if (earlier) return absorb(earlier, event);
    series.entries.set(keyOf(event), event);
    this.entries.push(event);
  }
}

function continues({ lastEnd }: Series, end: Entry): boolean {
  if (!lastEnd || lastEnd.expected !== end.expected) return false;
  return end.expected === true || end.first - lastEnd.last <= CRASH_GAP_SECONDS;
}

/** A first start that fails belongs with its retries. */
function keepsStart({ lastEnd, hasComeUp }: Series): boolean {
  return !lastEnd && !hasComeUp;
}

/** Where every member of a group has the same entry at about the same time, one entry stands for all. */
export function foldGroups(entries: Entry[], processes: Named[]): Entry[] {
  const groupOf = new Map(processes.map(({ name, group }) => [name, group]));
  const sizes = new Map<string, number>();
  for (const { group } of processes) sizes.set(group, (sizes.get(group) ?? 0) + 1);
  const open = new Map<string, Map<string, Entry>>();
  const folded = new Set<Entry>();
  const wholes = new Map<Entry, Entry>();
  for (const entry of entries) {
    const group = groupOf.get(entry.name);
    if (group === undefined || sizes.get(group)! < MIN_GROUP_SIZE) continue;
    const key = group + keyOf(entry);
    const members = open.get(key) ?? new Map<string, Entry>();
    open.set(key, members);
    members.delete(entry.name);
    for (const [name, { first }] of members) {
      if (entry.first - first <= GROUP_GAP_SECONDS) break;
      members.delete(name);
    }
    if (members.set(entry.name, entry).size < sizes.get(group)!) continue;
    const [first, ...others] = [...members.values()] as [Entry, ...Entry[]];
    const whole = { ...first, name: `${group}:*`, processes: members.size };
    for (const other of others) {
      absorb(whole, other);
      folded.add(other);
    }
    wholes.set(first, whole);
    open.delete(key);
  }
  return entries.filter((entry) => !folded.has(entry)).map((entry) => wholes.get(entry) ?? entry);
}
