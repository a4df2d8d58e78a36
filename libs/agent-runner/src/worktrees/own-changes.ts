// Tells a session's own changes from those that it has taken in from its target.
import type { Worktree } from '@quarterdeck/coordinator-protocol';
import { changedNames, comparisonsOf } from '../git/diff.js';
import { fileList } from '../git/file-names.js';
import { type Rewrite, rewriteOf, withShared } from './history.js';
import type { SessionWorktree, Work } from './session-worktree.js';

/** Undefined unless the session or its target has rewritten commits that both had. */
export async function currentRewrite(
  worktree: SessionWorktree,
  { parents }: Work,
): Promise<Rewrite | undefined> {
  const target = await worktree.target();
  return target && rewriteOf(worktree, parents, target);
}

/** Call it after a turn, in which the agent may have taken in the target's commits. */
export async function noteShared(worktree: SessionWorktree, { parents }: Work): Promise<void> {
  const { record, repository } = worktree;
  const target = parents.some((parent) => parent !== record.base) && (await worktree.target());
  const commit = target && (await repository.git.ask('merge-base', target.tip, ...parents));
  if (commit && !(await repository.isAncestor(commit, record.base)))
    worktree.save({ shared: withShared(record.shared, target.branch, commit) });
}

/** Where a session's own changes begin: at the base, or later if it has taken in the target's commits. */
export async function diffBaseOf(
  worktree: SessionWorktree,
  work: Pick<Work, 'head' | 'parents' | 'content' | 'needsCommit'>,
): Promise<string> {
  const { record, repository } = worktree;
  if (record.merged?.content === work.content) return record.merged.base;
  const target = work.parents.some((parent) => parent !== record.base) && (await worktree.target());
  if (!target) return record.base;
  const [rewrite, shared] = await Promise.all([
    rewriteOf(worktree, work.parents, target),
    repository.git.ask('merge-base', target.tip, ...work.parents),
  ]);
  if (rewrite) return rewrite.since;
  if (!shared || shared === record.base) return record.base;
  // The base may be ahead of the target, or the agent may have rebased away from it.
  if (!(await repository.isAncestor(record.base, shared)))
    return (await repository.isAncestor(record.base, work.head)) ? record.base : shared;
  // Work that somebody merged by hand is still the session's.
  return shared === work.head && !work.needsCommit ? record.base : shared;
}

/** The worktree as the coordinator keeps it. Without `work` it names no files. */
export async function describeWorktree(worktree: SessionWorktree, work?: Work): Promise<Worktree> {
  const { path: folder, branch, base, target, merged } = worktree.record;
  const described = { path: folder, branch, base, target, changed_files: [], removed: false };
  if (!work) return described;
  const comparisons = await comparisonsOf(worktree.repository.git, await diffBaseOf(worktree, work), work);
  const files = (await Promise.all(comparisons.map((comparison) => changedNames(comparison)))).flat();
  const changed_files = fileList(files.flat());
  const isMerged = merged?.content === work.content || changed_files.length === 0;
  return {
    ...described,
    branch: work.status.branch ?? branch,
    changed_files,
    renames: files.filter((names) => names.length > 1).length || undefined,
    merged_commit: isMerged ? merged?.commit : undefined,
  };
}
