// git merges histories, where a review shows files. These find the cases in which the two would disagree.
import { countOf } from '@quarterdeck/base';
import { changesBetween } from '../git/diff.js';
import type { Repository } from '../git/repository.js';
import type { WorktreeRecord } from './records.js';

const MAX_SHARED = 50;

interface Session {
  record: WorktreeRecord;
  repository: Repository;
}

interface Target {
  branch: string;
  tip: string;
}

/** One side has amended, reset or rebased commits that both had. */
export interface Rewrite {
  by: 'target' | 'agent';
  /** The commit from which the session's own changes are reckoned. */
  since: string;
  /** A sentence without its full stop. */
  reason: string;
}

/** The record's `shared`, with a commit that the session and the branch both have now. */
export const withShared = (
  shared: WorktreeRecord['shared'],
  branch: string,
  commit: string,
): WorktreeRecord['shared'] => [
  ...shared.filter((other) => other.branch !== branch || other.commit !== commit).slice(1 - MAX_SHARED),
  { branch, commit },
];

/** A commit with the changes of all of these, for a session that has taken in the target both before and after a rewrite. */
async function combine(repository: Repository, commits: string[]): Promise<string> {
  const independent = await repository.git.lines('merge-base', '--independent', ...commits);
  let combined = independent[0]!;
  for (const other of independent.slice(1)) {
    const { tree, isClean } = await repository.mergeTrees(combined, other);
    if (isClean) combined = await repository.commit(tree, [combined, other], 'What came from the target');
  }
  return combined;
}

/** Commits that a merge would bring back to the target. */
async function droppedByTarget(
  { record, repository }: Session,
  parents: string[],
  { branch, tip }: Target,
): Promise<Rewrite | undefined> {
  const had = [
    ...(record.isBaseOnTarget && branch === record.target ? [record.base] : []),
    ...record.shared.flatMap((shared) => (shared.branch === branch ? [shared.commit] : [])),
  ].filter((commit) => commit !== tip);
  const dropped = new Set(had.length > 0 ? await repository.commitsOnlyIn(had, [tip]) : []);
  if (dropped.size === 0) return undefined;
  const returning = (await repository.commitsOnlyIn(parents, [tip])).filter((commit) => dropped.has(commit));
  if (returning.length === 0) return undefined;
  const kept = await repository.git.ask('merge-base', tip, ...parents);
  const heads = [returning[0]!, ...had.filter((commit) => returning.includes(commit))];
  return {
    by: 'target',
    since: await combine(repository, kept ? [...heads, kept] : heads),
    reason: `${branch} has been amended, reset or rebased, and the session would bring back ${countOf(returning.length, 'commit')} that it dropped`,
  };
}

/** A commit of the target whose changes a merge would keep, although the session's files are without them. */
async function rewrittenByAgent(
  { record, repository }: Session,
  parents: string[],
  { branch, tip }: Target,
): Promise<Rewrite | undefined> {
  let since: string | undefined;
  for (const commit of [record.merged?.head, record.base]) {
    if (!commit || parents.includes(commit)) continue;
    const isKept = (await repository.commitsOnlyIn([commit], parents)).length === 0;
    if (isKept || !(await repository.isAncestor(commit, tip))) continue;
    if (!since || (await repository.isAncestor(since, commit))) since = commit;
  }
  if (!since) return undefined;
  const reason = `The agent has amended or reset ${since.slice(0, 12)}, which is in ${branch}, so a merge would not give what the review shows`;
  return { by: 'agent', since, reason };
}

export async function rewriteOf(
  session: Session,
  parents: string[],
  target: Target,
): Promise<Rewrite | undefined> {
  const [dropped, rewritten] = await Promise.all([
    droppedByTarget(session, parents, target),
    rewrittenByAgent(session, parents, target),
  ]);
  return dropped ?? rewritten;
}

/** A warning if the session began on commits that the branch lacks, as when that is not the one it came from. */
export async function missingBaseWarning(
  { record: { base }, repository }: Session,
  head: string,
  { branch, tip }: Target,
): Promise<string | undefined> {
  const count = base === tip ? 0 : (await repository.commitsOnlyIn([base], [tip])).length;
  // An agent may have rebased its work itself.
  if (count === 0 || !(await repository.isAncestor(base, head))) return undefined;
  return `The session started from ${base.slice(0, 12)}, with ${countOf(count, 'commit')} that ${branch} lacks and the review does not show.`;
}

/** Whether somebody has reset the session's merge away. After an amend or a squash, some of its files remain. */
export async function isMergeUndone({ record: { merged }, repository }: Session): Promise<boolean> {
  const tip = merged && (await repository.tipOf(merged.branch));
  if (!tip || (await repository.commitsOnlyIn([merged.commit], [tip])).length === 0) return false;
  const [made, differing] = await Promise.all([
    changesBetween(repository.git, merged.base, merged.head),
    changesBetween(repository.git, merged.commit, tip),
  ]);
  return [...made.keys()].every((name) => differing.has(name));
}
