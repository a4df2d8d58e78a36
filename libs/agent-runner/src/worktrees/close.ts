import fs from 'node:fs';
import path from 'node:path';
import type { Worktree } from '@quarterdeck/coordinator-protocol';
import { nameFiles } from '../git/file-names.js';
import { hasOwnCommits } from '../git/snapshot.js';
import { statusOf } from '../git/status.js';
import { settleBranch } from './branches.js';
import { removeUnused } from './create.js';
import { leftBehindWarnings, visitedCommits } from './left-behind.js';
import { unresolvedFiles } from './merge-target.js';
import { describeWorktree, noteShared } from './own-changes.js';
import type { SessionWorktree, Work } from './session-worktree.js';

/** Ignored files, and commits that cancel out or were left behind, are work too. */
async function isUntouched(worktree: SessionWorktree, work: Work): Promise<boolean> {
  const { record, repository } = worktree;
  const { status, submodules } = work;
  if (work.head !== record.base || work.needsCommit || status.hasIgnored) return false;
  if (status.files.length + status.repositories.length > 0 || status.branch !== record.ownBranch)
    return false;
  const pointer = path.join(record.path, '.git');
  if (!fs.lstatSync(pointer).isFile() || !fs.readFileSync(pointer, 'utf8').startsWith('gitdir: '))
    return false;
  for (const submodule of submodules) {
    if (submodule.tree || (await hasOwnCommits(submodule))) return false;
    if (submodule.isFilled && (await statusOf(submodule.git)).hasIgnored) return false;
  }
  const [visited, tip] = await Promise.all([visitedCommits(worktree), repository.tipOf(record.ownBranch)]);
  return [...visited, tip].every((commit) => commit === record.base);
}

export function submoduleWarning({ submodules }: Work): string | undefined {
  const names = submodules.filter(({ tree }) => tree).map(({ name }) => name);
  if (names.length === 0) return undefined;
  return `There is work inside the submodule ${nameFiles(names)}, which this repository's commits cannot hold. It must be committed and pushed in the submodule first.`;
}

async function warningsOn(worktree: SessionWorktree, work: Work, changed: string[]): Promise<string[]> {
  const unresolved = unresolvedFiles(worktree, work);
  return [
    submoduleWarning(work),
    unresolved.length > 0 &&
      `Conflicts are still open in ${nameFiles(unresolved)}. Resume the session to have them resolved.`,
    worktree.isRebasing && 'The agent left a rebase unfinished. Resume the session to have it finished.',
    changed.length > 0 &&
      `The repository's git settings have changed since the session began: ${changed.join(', ')}. They name programs, which we do not run. Look at them with \`git config --list --local\`.`,
    ...(await leftBehindWarnings(worktree, work)),
  ].filter((warning) => typeof warning === 'string');
}

/**
 * Reports what changed, and removes the worktree if nothing did and nobody needs it.
 * `isAbandoned` says that it was made for this turn and no agent began, so that all in it is ours.
 */
export async function closeWorktree(
  worktree: SessionWorktree,
  { isNeeded, isAbandoned }: { isNeeded: boolean; isAbandoned: boolean },
): Promise<{ worktree: Worktree; warnings: string[]; content?: string }> {
  const { record } = worktree;
  const changed = await worktree.rereadSettings();
  const work = isAbandoned ? undefined : await worktree.read();
  if (isAbandoned || (work && worktree.gitFolder && !isNeeded && (await isUntouched(worktree, work)))) {
    const described = await describeWorktree(worktree, work);
    const warnings = work ? await leftBehindWarnings(worktree, work) : [];
    await removeUnused(worktree, isAbandoned);
    return { worktree: { ...described, removed: true }, warnings, content: work?.content };
  }
  if (!work || !worktree.gitFolder) {
    const warnings = [`The worktree ${record.path} was removed during the turn.`];
    return { worktree: { ...(await describeWorktree(worktree, work)), removed: true }, warnings };
  }
  await settleBranch(worktree, work);
  await noteShared(worktree, work);
  const [described, warnings] = await Promise.all([
    describeWorktree(worktree, work),
    warningsOn(worktree, work, changed),
  ]);
  return { worktree: described, warnings, content: work.content };
}
