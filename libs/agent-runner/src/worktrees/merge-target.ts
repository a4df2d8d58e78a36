// Brings the target's tip into a worktree, so that an agent can resolve conflicts by editing alone.
import fs from 'node:fs';
import { messageOf } from '@quarterdeck/base';
import { nameFiles, onDisk, shown, signatureOf, statOf, staysInside } from '../git/file-names.js';
import { type Finished, type Git, GitError } from '../git/git.js';
import { statusOf } from '../git/status.js';
import { fillSubmodules } from '../git/submodules.js';
import { passOverRefusedPack } from '../sandbox/take-pack.js';
import { adoptCommit } from './branches.js';
import { withShared } from './history.js';
import { currentRewrite } from './own-changes.js';
import { timed } from './prepare.js';
import type { SessionWorktree, Work } from './session-worktree.js';

/** No configuration of the user's may squash, stash, run gpg or overwrite an ignored file. */
export const SAFE_MERGE = [
  'merge',
  '--quiet',
  '--no-squash',
  '--no-autostash',
  '--no-overwrite-ignore',
  '--no-gpg-sign',
  '--no-verify-signatures',
];

const MARKER = /^(?:<{7,}|>{7,}) /m;
const MAX_SEARCHED_BYTES = 32 * 1024 * 1024;

/** Raw names of the files in which a conflict is still open. */
export function unresolvedFiles({ record }: SessionWorktree, { status }: Work): string[] {
  const conflicted = new Map(record.conflicted);
  return [...new Set([...status.unmerged, ...conflicted.keys()])].filter((name) => {
    // A conflict over a deleted or binary file has no markers, and is open until somebody touches it.
    if (status.unmerged.includes(name) && conflicted.get(name) === signatureOf(record.path, name))
      return true;
    const stat = staysInside(record.path, name) ? statOf(record.path, name) : undefined;
    return (
      stat?.isFile() &&
      stat.size <= MAX_SEARCHED_BYTES &&
      MARKER.test(fs.readFileSync(onDisk(record.path, name), 'latin1'))
    );
  });
}

export function conflictBriefing(unresolved: string[]): string {
  return `These files have conflicts: ${nameFiles(unresolved, 50)}. Edit each so that it keeps the intent of both sides and has no conflict markers; rewrite or delete one that has none. You need not run git or commit.`;
}

async function mergeTip(git: Git, target: string): Promise<Finished> {
  const args = [...SAFE_MERGE, '--ff', '--commit', '-m', `Merge ${target}`, `refs/heads/${target}`];
  return git.finish(args, { accepted: [0, 1] });
}

/**
 * Puts the session's own changes on the tip, uncommitted, and on the branch that we made. Its commits stay in the
 * reflog, where a discard finds them.
 */
async function moveOntoTip(
  { record, repository }: SessionWorktree,
  git: Git,
  work: Work,
  { since, tip }: { since: string; tip: string },
): Promise<Finished> {
  const { ownBranch } = record;
  const other = (await repository.checkoutsOn(ownBranch)).find((folder) => folder !== record.path);
  if (other) throw new Error(`${ownBranch} is checked out in ${other}`);
  const changes = await repository.commit(work.tree, [since], 'The changes of the session');
  const before = await git.run('rev-parse', 'HEAD');
  await git.run('checkout', '--quiet', '--no-overwrite-ignore', '-B', ownBranch, tip);
  const finished = await git.finish(['cherry-pick', '--no-commit', changes], { accepted: [0, 1, 128] });
  if (finished.status === 128) await git.run('checkout', '--quiet', '-B', ownBranch, before);
  return finished;
}

/** Gives what the agent should be told. A merge that cannot even begin is a warning. */
export async function mergeTarget(
  worktree: SessionWorktree,
  signal: AbortSignal,
): Promise<{ briefing?: string; warnings: string[] }> {
  const { record, repository } = worktree;
  const target = record.into ?? record.target;
  const skipped = (why: string): { warnings: string[] } => ({
    warnings: [`${target ?? 'The target'} was not merged into the worktree: ${why.replace(/\.$/, '')}.`],
  });
  if (target) await repository.sync(target);
  const tip = target && (await repository.tipOf(target));
  const work = await worktree.read().catch(passOverRefusedPack);
  if (!work && worktree.gitFolder) return skipped("git refuses the sandbox's work");
  if (!target || !tip || !work) return skipped('there is no such branch');
  if (worktree.isRebasing) return skipped('a rebase is under way there');
  if (unresolvedFiles(worktree, work).length > 0) return { warnings: [] };
  // A recorded resolution would settle a conflict unseen.
  const git = (await worktree.git()).with({ settings: [['rerere.enabled', 'false']] });
  try {
    await (await worktree.privateRepository())?.show(target);
    // A merge would undo an amend or a reset, whichever side made it.
    const rewrite = await currentRewrite(worktree, work);
    for (const parent of rewrite ? [] : work.parents)
      if (await repository.isAncestor(tip, parent)) return { warnings: [] };
    const message = `Save the work before merging ${target}\n\nQuarterdeck-Session: ${record.session_id}`;
    const saved = await worktree.commit(work, message);
    await adoptCommit(worktree, work, saved);
    // What set-up changed would stand in the way, and set-up runs again.
    const omitted = new Set(work.omitted);
    const edited = work.status.files.flatMap(({ name, state }) =>
      state[0] === '.' && omitted.has(name) ? [name] : [],
    );
    worktree.save({ preparedWith: undefined, conflicted: [] });
    await git.feed(edited, 'checkout-index', '--force', '-z', '--stdin');
    const finished = await (rewrite
      ? moveOntoTip(worktree, git, work, { ...rewrite, tip })
      : mergeTip(git, target));
    const { unmerged, head } = await statusOf(git, 'no');
    if (finished.status !== 0 && unmerged.length === 0) throw new GitError('merge', finished);
    const isAtTip = head === tip && (rewrite !== undefined || finished.status === 0);
    worktree.save({
      conflicted: unmerged.map((name) => [name, signatureOf(record.path, name)]),
      shared: withShared(isAtTip ? [] : record.shared, target, tip),
      ...(isAtTip && { base: tip, isBaseOnTarget: target === record.target }),
    });
    // A submodule that the agent worked in stays where it is.
    const skip = work.submodules.filter(({ tree }) => tree).map(({ name }) => shown(name));
    return {
      briefing: `The newest commits of ${target} have just been brought into your worktree, so files may have changed.`,
      warnings: [
        ...(rewrite?.by === 'target'
          ? [
              `${target} has dropped commits that the session had, so only its later changes were moved onto the tip. Commit ${saved.slice(0, 12)} has its files as they were.`,
            ]
          : []),
        ...(await timed(worktree, () => fillSubmodules(repository, git, { signal, skip }))),
      ],
    };
  } catch (error) {
    signal.throwIfAborted();
    return skipped(messageOf(error));
  }
}
