// git merges histories, where a review shows files. These find the cases in which the two would disagree.
import { countOf } from '@quarterdeck/base';
import type { SessionWorktree, Work } from './session-worktree.js';

/** The session's base, where a branch lacks it. */
export interface MissingBase {
  /** Whether a merge would bring changes that are not the session's. */
  bringsChanges: boolean;
  /** The branch had it when the session began, so somebody has since amended, reset or rebased. */
  wasDropped: boolean;
  warning: string;
}

export async function missingBaseOf(
  { record, repository }: SessionWorktree,
  work: Work,
  branch: string,
  tip: string,
): Promise<MissingBase | undefined> {
  const { base } = record;
  if (base === tip) return undefined;
  const count = Number(await repository.git.run('rev-list', '--count', base, '--not', tip, '--'));
  // An agent may have rebased its work itself.
  if (count === 0 || !(await repository.isAncestor(base, work.head))) return undefined;
  const [{ tree, isClean }, tipTree] = await Promise.all([
    repository.mergeTrees(tip, base),
    repository.treeOf(tip),
  ]);
  return {
    bringsChanges: !isClean || tree !== tipTree,
    wasDropped: record.isBaseOnTarget && branch === record.target,
    warning: `The session started from ${base.slice(0, 12)}, with ${countOf(count, 'commit')} that ${branch} lacks and the review does not show.`,
  };
}

/**
 * A commit of the target that the session was on and has since amended or reset away. A merge would then
 * keep that commit's changes, although the session's files are without them.
 */
export async function rewrittenCommitOf(
  { record, repository }: SessionWorktree,
  work: Work,
  tip: string,
): Promise<string | undefined> {
  for (const commit of [record.merged?.head, record.base]) {
    if (!commit || work.parents.includes(commit)) continue;
    const isKept =
      (await repository.git.run('rev-list', '-1', commit, '--not', ...work.parents, '--')) === '';
    if (!isKept && (await repository.isAncestor(commit, tip))) return commit;
  }
  return undefined;
}
