import { countOf, type Redactor } from '@quarterdeck/base';
import { ChangedFile, type JobResult } from '@quarterdeck/coordinator-protocol';
import {
  diffView,
  itemsThatFit,
  jsonBytes,
  ok,
  PAGE_BYTES,
  pageOfDiff,
  type Outcome,
  shownFile,
  warning,
  withEscapesSpelledOut,
} from '@quarterdeck/mcp-core';
import type { View } from '@quarterdeck/terminal';
import * as z from 'zod';
import { shownWarnings } from './program-output.js';
import { describeFailure, describeVerdict, doubtAbout, Verdict, verdictOf } from './verdict.js';

export const Changes = z.object({
  session_id: z.string(),
  branch: z.string(),
  base: z.string(),
  target: z.string().nullable(),
  check: Verdict.nullable(),
  conflicts: z.array(z.string()).nullable(),
  file_count: z.int(),
  files: z.array(ChangedFile),
  left_out: z.array(z.string()).optional(),
  warnings: z.array(z.string()).optional(),
  diff_length: z.int(),
  next_offset: z.int().optional(),
  diff: z.string(),
});
type Changes = z.output<typeof Changes>;

/** What the parts of a page may take. The diff has the rest. */
const [FILES_BYTES, CONFLICTS_BYTES, CHECK_BYTES] = [PAGE_BYTES * (3 / 8), PAGE_BYTES / 8, 3000];
const LEFT_OUT_BYTES = 1000;
/** A runner lists no more conflicts than this. */
const MOST_CONFLICTS = 200;

/** One page of what the runner found. */
export function changesReply(
  found: JobResult<'changes'>,
  { session_id, path, offset }: { session_id: string; path?: string; offset: number },
  redactor: Redactor,
): Outcome<Changes> {
  const { branch, base, target, file_count, diff_length } = found;
  const files = itemsThatFit(found.files.map(shownFile), FILES_BYTES);
  const conflicts =
    found.conflicts && itemsThatFit(found.conflicts.map(withEscapesSpelledOut), CONFLICTS_BYTES);
  const check =
    found.check && verdictOf(found.check, found.check.content !== found.content, redactor, CHECK_BYTES);
  const left_out = found.left_out && itemsThatFit(found.left_out.map(withEscapesSpelledOut), LEFT_OUT_BYTES);
  const warnings = shownWarnings(found.warnings, redactor, 1200);
  const facts = {
    session_id,
    branch,
    base,
    target,
    check,
    conflicts,
    file_count,
    files,
    left_out,
    warnings: warnings.length > 0 ? warnings : undefined,
    diff_length,
  };
  const isLast = offset + found.diff.length >= diff_length;
  const room = Math.max(PAGE_BYTES / 8, PAGE_BYTES - jsonBytes(facts));
  const page = pageOfDiff(found.diff, isLast, room, redactor);
  const end = offset + page.length;
  const next_offset = end < diff_length ? end : undefined;

  const alerts = [
    conflictNote(found.conflicts, conflicts?.length ?? 0, target),
    check?.passed === false && `Its check failed (${describeFailure(check)}).`,
    doubtAbout(check).trim(),
    page.isSpelledOut && 'The diff has control characters, which are spelled out, as in \\u001b.',
    offset > 0 && offset >= diff_length && `Offset ${offset} is past the end, at ${diff_length}.`,
    ...warnings,
  ].filter(Boolean);
  const message = [
    `Session ${session_id} changed ${countOf(file_count, 'file')}${path ? ' at this path' : ''}.`,
    files.length < file_count && `Listing the first ${files.length}; pass path to narrow it.`,
    left_out && 'The files in left_out are from the copy, set-up or check, and would not be merged.',
    next_offset && `Showing characters ${offset} to ${end} of ${diff_length}; pass offset ${end} for more.`,
    ...alerts,
  ];
  return (alerts.length > 0 ? warning : ok)(message.filter(Boolean).join(' '), {
    ...facts,
    next_offset,
    diff: page.text,
  });
}

function conflictNote(conflicts: string[] | null, shown: number, target: string | null): string {
  if (!conflicts) return 'Whether it would conflict is not known.';
  const { length } = conflicts;
  if (length === 0) return '';
  const count = `${length >= MOST_CONFLICTS ? 'At least ' : ''}${countOf(length, 'file')}`;
  const cut = shown < length ? `; conflicts has the first ${shown}` : '';
  return `${count} would conflict with ${target ?? 'its target'}${cut}. To have the agent resolve that, call resume_agent_session with merge_target.`;
}

export function changesView({
  branch,
  base,
  target,
  check,
  conflicts,
  files,
  left_out,
  diff,
}: Changes): View {
  const facts = { branch, base, target, check: check && describeVerdict(check), conflicts, left_out };
  return [{ facts }, ...diffView(files, diff)];
}
