// A change can come up and fail later. Then the last good copy runs already, and a rollback goes back one more.
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import { type Facts, gatherFactsWithProbes } from '../diagnosis/facts.js';
import { hasCrashedLately, isFailing } from '../diagnosis/outages.js';
import type { Daemon } from '../hosts/daemon.js';
import { listNames } from '../hosts/names.js';
import type { Copies, Copy } from './copies.js';
import { definitionsOf, differingGroups } from './definitions.js';
import { type ConfigFiles, digestOf } from './files.js';

interface Situation {
  copies: Copies;
  /** Those before the last, newest first. */
  older: Copy[];
  present: ConfigFiles;
  /** Undefined for all. */
  groups: string[] | undefined;
  processes: ProcessInfo[];
}

/** The version before the last change, or a sentence on why not to go there. */
export async function copyToStepBackTo(
  daemon: Daemon,
  { copies, older, present, groups, processes }: Situation,
  signal: AbortSignal,
): Promise<Copy | string> {
  const notes = copies.readNotes();
  const restored = notes.restored?.digest === digestOf(present) ? notes.restored : undefined;
  // A repeated call must not go further for something that was down at the first one already.
  const counts = ({ group, times }: ProcessInfo): boolean =>
    times.start > 0 &&
    (!restored || restored.groups.includes(group) || Math.max(times.start, times.stop) > restored.time);
  const defined = definitionsOf(present);
  for (const copy of older) {
    const then = definitionsOf(copy);
    const touched = differingGroups(defined, then).filter((group) => groups?.includes(group) ?? true);
    if (touched.length === 0 || touched.some((group) => notes.doubts[then.get(group)?.hash ?? ''])) continue;
    // A group that is asked for by name and is gone was removed by mistake.
    if (groups && touched.some((group) => !defined.has(group))) return copy;
    const started = processes.filter((process) => touched.includes(process.group) && counts(process));
    if ((await gatherFactsWithProbes(daemon, started, processes, signal)).some(isDown)) return copy;
    return restored
      ? 'A rollback put it there, and what it last changed has not failed since.'
      : `Its last change was to ${listNames(touched)}, which has not failed; to undo a removal or an older change, name its groups.`;
  }
  return 'There is no earlier good version.';
}

/** One that is merely starting is not down. One that was stopped, to end a crash loop perhaps, is. */
function isDown(facts: Facts): boolean {
  return (
    isFailing(facts) ||
    hasCrashedLately(facts) ||
    facts.probe?.failure !== undefined ||
    facts.process.state === 'STOPPED'
  );
}
