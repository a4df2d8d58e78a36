import fs from 'node:fs';
import path from 'node:path';
import type { Worktrees } from '../worktrees/worktrees.js';
import { sandboxesIn } from './private-records.js';
import { passOverRefusedPack } from './take-pack.js';

/** This file is in a session's state folder while its sandbox may have commits that its branch lacks. */
export const AT_WORK = 'at-work';

/** Brings the commits of a killed runner's sandboxes to their branches. */
export async function saveLeftoverCommits(worktrees: Worktrees, signal: AbortSignal): Promise<void> {
  const all = sandboxesIn(worktrees.machine);
  for (const name of fs.existsSync(all) ? fs.readdirSync(all) : []) {
    const mark = path.join(all, name, AT_WORK);
    const worktree =
      fs.existsSync(mark) &&
      (await worktrees.sandboxedAround(path.join(worktrees.root, name)).catch(() => undefined));
    if (!worktree) continue;
    const { project, session_id } = worktree.record;
    // If another runner has the lock, the session is still at work.
    const lock = await worktrees.lock(project, session_id, { signal, waitMs: 0 });
    if (!lock) continue;
    try {
      await (await worktree.privateRepository())?.sync().catch(passOverRefusedPack);
      fs.rmSync(mark, { force: true });
    } finally {
      lock.release();
    }
  }
}
