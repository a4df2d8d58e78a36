import path from 'node:path';
import { AppError, messageOf } from '@quarterdeck/base';
import type { JobResult, JobSession } from '@quarterdeck/coordinator-protocol';
import { comparisonsOf, describeChanges } from '../git/diff.js';
import { shown } from '../git/file-names.js';
import { submoduleWarning } from '../worktrees/close.js';
import { missingBaseWarning } from '../worktrees/history.js';
import { unresolvedFiles } from '../worktrees/merge-target.js';
import { currentRewrite, diffBaseOf } from '../worktrees/own-changes.js';
import type { SessionWorktree, Work } from '../worktrees/session-worktree.js';
import { type JobContext, whyGone } from './job-context.js';

/** @limit The files that a review lists. Ask for a `path` to see others. */
const MAX_FILES = 2000;
const MAX_DIFF_LENGTH = 60_000;
export const MAX_NAMED = 200;

export async function inspect(session: JobSession, { worktrees }: JobContext): Promise<JobResult<'inspect'>> {
  const work = await (await worktrees.find(session))?.read({ isShared: session.is_busy });
  return { content: work?.content ?? null };
}

async function conflictsOf(
  worktree: SessionWorktree,
  work: Work,
): Promise<{ conflicts: string[] | null; warning?: string }> {
  const { record, repository } = worktree;
  const unknown = (why: string): { conflicts: null; warning: string } => ({
    conflicts: null,
    warning: `Conflicts could not be looked for: ${why.replace(/\.$/, '')}.`,
  });
  const tip = record.target && (await repository.tipOf(record.target));
  if (!tip)
    return unknown(
      record.target ? `the branch ${record.target} is gone` : 'the session started from no branch',
    );
  try {
    const own = await worktree.commit(work, 'Review');
    const [{ conflicts }, rewrite, missing] = await Promise.all([
      repository.mergeTrees(tip, own),
      currentRewrite(worktree, work),
      missingBaseWarning(worktree, work.head, { branch: record.target!, tip }),
    ]);
    return {
      warning: rewrite ? `${rewrite.reason}.` : missing,
      conflicts: [...new Set([...conflicts, ...unresolvedFiles(worktree, work)])]
        .slice(0, MAX_NAMED)
        .map(shown),
    };
  } catch (error) {
    return unknown(messageOf(error));
  }
}

/** Takes a path from the repository's top, or an absolute one in the worktree or the project. */
function filterOf(given: string | null | undefined, { record }: SessionWorktree): (file: string) => boolean {
  const top = [record.path, record.project.checkout].find((folder) => `${given}/`.startsWith(`${folder}/`));
  const wanted = path.posix
    .normalize(top ? `.${given!.slice(top.length)}` : (given ?? '.'))
    .replace(/\/$/, '');
  if (/^(\/|\.\.(\/|$))/.test(wanted))
    throw new AppError('invalid_input', 'path leads outside the repository.', {
      hint: 'Give a path as `files` has it, or one of its folders.',
    });
  return (file) => wanted === '.' || file === wanted || file.startsWith(`${wanted}/`);
}

export async function changes(
  session: JobSession,
  { path: only, offset }: { path?: string | null; offset: number },
  { worktrees, shell }: JobContext,
): Promise<JobResult<'changes'>> {
  const worktree = await worktrees.find(session);
  if (!worktree) throw whyGone(session);
  const { record, repository } = worktree;
  const { branch, base, target = null, check = null } = record;
  const isWanted = filterOf(only, worktree);
  const work = await worktree.read({ isShared: session.is_busy });
  if (!work) {
    if (!session.worktree?.removed || session.worktree.kept_ref) throw whyGone(session);
    const none = { files: [], file_count: 0, diff: '', diff_length: 0, conflicts: [], warnings: [] };
    return { ...none, branch, base, target, check, content: await repository.treeOf(base) };
  }
  const from = await diffBaseOf(worktree, work);
  const comparisons = await comparisonsOf(repository.git, from, work);
  const [{ conflicts, warning }, ...parts] = await Promise.all([
    conflictsOf(worktree, work),
    ...comparisons.map((comparison) => describeChanges(comparison, isWanted)),
  ]);
  const files = parts.flatMap((part) => part.files);
  // Before it is paged, since a secret that spans two pages would not be recognised.
  const diff = shell.redactor.mask(parts.map((part) => part.diff).join(''));
  const end = offset + MAX_DIFF_LENGTH;
  const splitsCharacter = /[\udc00-\udfff]/.test(diff[end] ?? '');
  const warnings = [
    warning,
    session.is_busy && 'The session is still at work, so this may change.',
    only &&
      files.length === 0 &&
      `No changed file lies at "${only}". Paths begin at the top of the repository.`,
    submoduleWarning(work),
  ];
  return {
    branch: work.status.branch ?? branch,
    base: from,
    target,
    files: files.slice(0, MAX_FILES),
    file_count: files.length,
    diff: diff.slice(offset, splitsCharacter ? end - 1 : end),
    diff_length: diff.length,
    conflicts,
    left_out: work.omitted.length > 0 ? work.omitted.slice(0, 50).map(shown) : undefined,
    content: work.content,
    check,
    warnings: warnings.filter((text) => typeof text === 'string' && text !== '') as string[],
  };
}
