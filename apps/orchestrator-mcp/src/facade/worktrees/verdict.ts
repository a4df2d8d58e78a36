import { countOf, isAppError, type Redactor, withinTime } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import { CheckResult, type CheckSummary, type Session } from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';
import { resultOf } from './jobs.js';
import { endOf, shownCommand } from './program-output.js';

/**
 * A result must not wait long for a runner that is gone.
 * @limit The wait for a runner to say whether checked files have changed. The reply is then a warning, with `check.stale` null.
 */
const INSPECT_SECONDS = 3;
const REPLY_MS = 500;

/** A check as a reply shows it. `stale` is absent while the verdict holds, and null if that is not known. */
export const Verdict = CheckResult.omit({ content: true }).extend({
  passed: z.boolean().nullable(),
  stale: z.boolean().nullable().optional(),
});
export type Verdict = z.output<typeof Verdict>;

/** Asks the runner whether the files differ from those that were checked. Null if it does not say in time. */
export async function isStale(
  coordinator: CoordinatorClient,
  { session_id, worktree }: Pick<Session, 'session_id' | 'worktree'>,
  check: CheckResult,
  signal: AbortSignal,
): Promise<boolean | null> {
  if (worktree?.removed) return false;
  try {
    const job = await withinTime({ ms: INSPECT_SECONDS * 1000 + REPLY_MS, signal }, (limited) =>
      coordinator.createJob({ kind: 'inspect', session_id }, INSPECT_SECONDS, limited),
    );
    if (job?.status !== 'completed') return null;
    const { content } = resultOf('inspect', job);
    return content !== null && content !== check.content;
  } catch (error) {
    if (signal.aborted || !isAppError(error)) throw error;
    return null;
  }
}

export function verdictOf(
  check: CheckResult,
  stale: boolean | null,
  redactor: Redactor,
  maxBytes: number,
): Verdict {
  // What a passing check printed is of less use than the answer or the diff that it would displace.
  const shown = {
    ...shownCommand(check, redactor, check.passed ? maxBytes / 3 : maxBytes),
    attempts: check.attempts,
  };
  return stale === false ? shown : { ...shown, passed: stale ? null : check.passed, stale };
}

/** The verdict as the newest turn ended. Nobody asks whether the files have changed since. */
export const lastCheckOf = (
  { last_check }: Pick<Session, 'last_check'>,
  redactor: Redactor,
): CheckSummary | undefined =>
  last_check && {
    ...last_check,
    command: redactor.mask(last_check.command, { byShape: true, maxLength: 200 }),
  };

/** Append to a message: why the verdict cannot be relied on. It is empty if it can. */
export function doubtAbout(verdict: Verdict | null | undefined): string {
  if (verdict?.stale)
    return ' Its files have changed since its check ran, so the verdict is stale. A resume or the merge checks them again.';
  return verdict?.stale === null
    ? ' Its check passed, but its runner did not say whether the files have changed since. The merge checks them again.'
    : '';
}

/** @example 'exit status 1, 3 attempts' */
export const describeFailure = (verdict: Pick<Verdict, 'exit_status' | 'timed_out' | 'attempts'>): string =>
  `${endOf(verdict)}, ${countOf(verdict.attempts, 'attempt')}`;

/** For a terminal. */
export function describeVerdict(verdict: Verdict): string {
  if (verdict.passed === null) return `stale: ${verdict.command}`;
  if (!verdict.passed) return `failed (${describeFailure(verdict)}): ${verdict.command}`;
  const repairs = verdict.attempts > 1 ? ` (${verdict.attempts} attempts)` : '';
  return `passed${repairs}: ${verdict.command}`;
}
