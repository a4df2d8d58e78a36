import { AppError, clip } from '@quarterdeck/base';
import type { JobSession } from '@quarterdeck/coordinator-protocol';
import { nameFiles } from '../git/file-names.js';
import { submoduleWarning } from '../worktrees/close.js';
import { diffBaseOf } from '../worktrees/own-changes.js';
import type { SessionWorktree, Work } from '../worktrees/session-worktree.js';
import type { JobContext } from './job-context.js';

const SUBJECT_LENGTH = 72;

/** One line that says what the session was for. */
export function subjectOf({ title, task, session_id }: JobSession, { shell }: JobContext): string {
  const line = (title || task || '')
    .trim()
    .split('\n')[0]!
    .replace(/\p{Cc}+/gu, ' ');
  return clip(shell.redactor.mask(line), SUBJECT_LENGTH) || `Work of session ${session_id}`;
}

export function trailersOf({ session_id, reference }: JobSession, { shell }: JobContext): string {
  const refers = reference ? `\nRefs: ${shell.redactor.mask(reference).replace(/\s+/g, ' ')}` : '';
  return `Quarterdeck-Session: ${session_id}${refers}`;
}

/** A commit of all the session's work. If it had to be made, no ref keeps it until `adoptCommit`. */
export function commitOf(
  worktree: SessionWorktree,
  work: Work,
  session: JobSession,
  context: JobContext,
): Promise<string> {
  const { record } = worktree;
  const subject =
    work.parents.length > 1
      ? `Merge ${record.into ?? record.target ?? 'the target'} into ${record.branch}`
      : subjectOf(session, context);
  return worktree.commit(work, `${subject}\n\n${trailersOf(session, context)}`);
}

/** Throws if the work is in no state to leave the worktree. */
export async function checkDeliverable(worktree: SessionWorktree, work: Work): Promise<void> {
  const { record, repository } = worktree;
  const refuse = (message: string, hint: string): AppError =>
    new AppError('conflict', message, { hint, details: { needs_resume: true } });
  if (worktree.isRebasing)
    throw refuse(
      'A rebase or bisection is unfinished in its worktree.',
      'Resume the session to have it finished or aborted.',
    );
  const inSubmodule = submoduleWarning(work);
  if (inSubmodule) throw refuse(inSubmodule, 'Resume the session to have that done or undone.');
  if (record.copied.length === 0 || work.head === record.base) return;
  // Any commit of the session would carry it along, not only the last.
  const added = await repository.git.entries(
    'log',
    '--format=',
    '--name-only',
    '--no-renames',
    '--diff-filter=A',
    '--no-show-signature',
    '-z',
    `${await diffBaseOf(worktree, work)}..${work.head}`,
    '--',
  );
  const copied = new Map(record.copied);
  const leaked = added.filter((name) => copied.has(name));
  if (leaked.length > 0)
    throw refuse(
      `The agent committed ${nameFiles(leaked)}, which was copied from your ignored files and may hold secrets.`,
      'Resume the session to have it taken out of its commits.',
    );
}
