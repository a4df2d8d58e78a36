import fs from 'node:fs';
import path from 'node:path';
import { ensureHome, type Logger } from '@quarterdeck/base';
import { tryLock } from '@quarterdeck/database';
import { ProcessGroups } from './process-groups.js';

/**
 * A numbered folder that one runner holds under a lock. Runners that share a home folder thus
 * differ, and one that replaces a killed runner takes its identity.
 */
export interface RunnerSlot {
  folder: string;
  groups: ProcessGroups;
  release(): void;
}

/** Takes the first free slot, and ends what killed runners left in any. */
export async function takeSlot(home: string, graceMs: number, logger: Logger): Promise<RunnerSlot> {
  const root = path.join(ensureHome(home), 'runners');
  const open = async (number: number): Promise<RunnerSlot | undefined> => {
    const folder = path.join(root, String(number));
    fs.mkdirSync(folder, { recursive: true });
    const lock = await tryLock(path.join(folder, 'lock'));
    if (!lock) return undefined;
    const groups = new ProcessGroups(folder, graceMs);
    const count = await groups.endLeftovers();
    if (count > 0) logger.warn('Ended the processes that a killed runner left behind', { groups: count });
    return { folder, groups, release: () => lock.release() };
  };
  let slot: RunnerSlot | undefined;
  let next = 1;
  while (!slot) slot = await open(next++);
  while (fs.existsSync(path.join(root, String(next)))) (await open(next++))?.release();
  return slot;
}

/** Ends what killed runners left, without becoming a runner. Returns the number of process groups. */
export async function endLeftovers(home: string, graceMs: number): Promise<number> {
  let count = 0;
  for (let number = 1; ; number++) {
    const folder = path.join(home, 'runners', String(number));
    if (!fs.existsSync(folder)) return count;
    const groups = new ProcessGroups(folder, graceMs);
    // A runner that starts meanwhile would skip a locked slot, so only a slot with leftovers is locked.
    const lock = groups.recordFiles().length > 0 && (await tryLock(path.join(folder, 'lock')));
    if (lock) count += await groups.endLeftovers().finally(() => lock.release());
  }
}
