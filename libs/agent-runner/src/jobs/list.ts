import fs from 'node:fs';
import path from 'node:path';
import type { HeldWorktree, JobResult } from '@quarterdeck/coordinator-protocol';
import { finishRemovals } from '../git/checkouts.js';
import { branchOf } from '../worktrees/names.js';
import { diffBaseOf } from '../worktrees/own-changes.js';
import type { SessionWorktree, Work } from '../worktrees/session-worktree.js';
import type { JobContext } from './job-context.js';

/** By content, so that work which was squashed or rebased into the target counts as merged too. */
export async function stateOf(worktree: SessionWorktree, work: Work): Promise<HeldWorktree['state']> {
  const { record, repository } = worktree;
  if (work.content !== work.tree || worktree.isRebasing) return 'unmerged';
  if (record.merged?.content === work.content) return 'merged';
  if (work.tree === (await repository.treeOf(await diffBaseOf(worktree, work))))
    return record.merged ? 'merged' : 'empty';
  const tip = (await worktree.target())?.tip;
  if (!tip) return 'unmerged';
  const own = await worktree.commit(work, 'Listing');
  const { tree, isClean } = await repository.mergeTrees(tip, own);
  return isClean && tree === (await repository.treeOf(tip)) ? 'merged' : 'unmerged';
}

/** The worktrees and branches of this home folder's sessions, those of earlier versions included. */
export async function list({ worktrees, shell }: JobContext): Promise<JobResult<'list'>> {
  const { root, records } = worktrees;
  await finishRemovals(root);
  // Without a record, only a folder that is named like its session can be told.
  const folders = fs.existsSync(root)
    ? fs.readdirSync(root).filter((name) => /^ses_[0-9a-f]{12}$/.test(name))
    : [];
  const held: HeldWorktree[] = [];
  for (const session_id of new Set([...records.all().map((record) => record.session_id), ...folders])) {
    shell.signal.throwIfAborted();
    let record = records.read(session_id);
    let work: Work | undefined;
    let state: HeldWorktree['state'] = 'unknown';
    try {
      const worktree = await worktrees.find({ session_id });
      record = worktree?.record;
      work = await worktree?.read({ isShared: true });
      if (worktree && work) state = await stateOf(worktree, work);
      else if (!record || !fs.existsSync(record.path)) continue;
    } catch {
      // It is listed all the same, so that it can be discarded.
    }
    const folder = record?.path ?? path.join(root, session_id);
    held.push({
      session_id,
      path: fs.existsSync(folder) ? folder : null,
      branch: work?.status.branch ?? record?.branch ?? branchOf(session_id),
      repository: record?.project.root ?? '',
      state,
    });
  }
  return { worktrees: held };
}
