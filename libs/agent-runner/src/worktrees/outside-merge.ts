// Whether somebody has merged a session's work with git. This takes no lock and changes nothing.
import type { Git } from '../git/git.js';
import { withoutFilters } from '../git/guard.js';
import { takeSnapshot } from '../git/snapshot.js';
import { statusOf } from '../git/status.js';
import { diffBaseOf } from './own-changes.js';
import type { WorktreeRecord } from './records.js';
import type { SessionWorktree } from './session-worktree.js';

/** A reflog's entry for a commit that was made there, and not only moved to. */
const MADE_HERE =
  /^(\w+) (?:commit|cherry-pick|revert|am|[^:]*\((?:pick|reword|edit|squash|fixup|continue)\))/;

/** Undefined if only the branch is left. In a sandboxed worktree, git is confined as always. */
async function readerOf(worktree: SessionWorktree): Promise<Git | undefined> {
  if (!worktree.gitFolder) return undefined;
  const git = withoutFilters(await worktree.git(), worktree.repository.guarded);
  return git.with({ env: { GIT_OPTIONAL_LOCKS: '0' } });
}

async function commitsMadeOn(git: Git, ref: string): Promise<string[]> {
  const entries = await git.lines(
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    '--format=%H %gs',
    ref,
    '--',
  );
  return entries.flatMap((entry) => MADE_HERE.exec(entry)?.[1] ?? []);
}

/** A branch that only follows its target is in that one's history too, and nothing of it was merged. */
export async function hasNewCommits(worktree: SessionWorktree, head: string): Promise<boolean> {
  const { record, repository } = worktree;
  const git = await readerOf(worktree);
  const made = new Set([
    ...(await commitsMadeOn(repository.git, `refs/heads/${record.branch}`)),
    ...(git ? await commitsMadeOn(git, 'HEAD') : []),
  ]);
  const earlier = [record.base, ...(record.merged ? [record.merged.head] : [])];
  return (await repository.commitsOnlyIn([head], earlier)).some((commit) => made.has(commit));
}

/** Whether the worktree has nothing that this commit lacks. */
async function isAllIn(worktree: SessionWorktree, head: string, tree: string): Promise<boolean> {
  const { record, repository } = worktree;
  const git = await readerOf(worktree);
  if (!git) return true;
  if (worktree.isRebasing) return false;
  const omits = worktree.isOursFilter();
  const status = await statusOf(git);
  // A snapshot of changed files would store them. A sandbox stores its own, and lags after a commit from outside.
  const isChanged =
    status.repositories.length > 0 || status.files.some(({ name, state }) => !omits(name, state));
  if (!record.sandbox && (isChanged || status.head !== head)) return false;
  const { content, parents } = await takeSnapshot(git, { env: repository.env, base: record.base, omits });
  const isKnown = await repository.git.ask('rev-parse', '-q', '--verify', `${parents[0]}^{commit}`);
  return content === tree && parents.length === 1 && !!isKnown && repository.isAncestor(isKnown, head);
}

/** The merge, if the session's branch is at `head`, its target has that, and nothing is uncommitted. */
export async function outsideMergeOf(
  worktree: SessionWorktree,
  head: string,
): Promise<WorktreeRecord['merged']> {
  const { record, repository } = worktree;
  const [target, tip, content] = await Promise.all([
    worktree.target(),
    repository.tipOf(record.branch),
    repository.treeOf(head),
  ]);
  if (!target || tip !== head || !(await repository.isAncestor(head, target.tip))) return undefined;
  if (!(await isAllIn(worktree, head, content))) return undefined;
  const base = await diffBaseOf(worktree, { head, parents: [head], content, needsCommit: false });
  return { branch: target.branch, commit: target.tip, head, content, base };
}
