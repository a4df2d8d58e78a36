// supervisord logs nothing when a group is added or removed, so we keep a journal of our own changes.
import fs from 'node:fs';
import path from 'node:path';
import { startTimeOf, statusOf } from '@quarterdeck/base';
import * as z from 'zod';
import type { Daemon } from '../hosts/daemon.js';
import type { Services } from '../services.js';
import { definitionsOf } from './definitions.js';
import { folderFor, readRecord, writeRecord } from './home-files.js';
import { findFiles, type LocalFiles } from './main-file.js';

/** `time` is in epoch seconds, by this machine's clock. */
const Journal = z.array(z.object({ time: z.number(), group: z.string().optional(), detail: z.string() }));
type Entry = z.output<typeof Journal>[number];

/** @limit Config changes in a daemon's journal, which the timeline shows. Older ones are dropped. */
const MAX_ENTRIES = 500;
/** The kernel gives a start only roughly, and Python takes longer than this to reach the files. */
const START_SECONDS = 0.1;

const journalOf = ({ supervisor }: Daemon, { home }: Services): string =>
  path.join(folderFor(home, supervisor.address), 'changes.json');

export function addToJournal(daemon: Daemon, services: Services, entry: Entry): void {
  const file = journalOf(daemon, services);
  writeRecord(file, [...(readRecord(file, Journal) ?? []), entry].slice(-MAX_ENTRIES));
}

/** Our own changes and, for a daemon here, the last edit of each file since it started. Oldest first. */
export async function configChanges(
  daemon: Daemon,
  services: Services,
  signal: AbortSignal,
): Promise<Entry[]> {
  const local = await findFiles(daemon, services, signal);
  const journal = readRecord(journalOf(daemon, services), Journal) ?? [];
  return [...journal, ...(local ? editsOf(local) : [])].sort((a, b) => a.time - b.time);
}

function editsOf(local: LocalFiles): Entry[] {
  const status = statusOf(local.pid);
  const startedAt = status ? startTimeOf(status) + START_SECONDS : Infinity;
  const definitions = [...definitionsOf(local)];
  return local.files.flatMap(({ path: file }) => {
    const time = (fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) / 1000;
    if (time <= startedAt) return [];
    const groups = definitions.filter(([, { sections }]) => sections.some((part) => part.file === file));
    const relative = path.relative(path.dirname(local.main), file);
    const detail = `${relative.startsWith('../') ? file : relative} edited`;
    return groups.length === 1 ? { time, group: groups[0]![0], detail } : { time, detail };
  });
}
