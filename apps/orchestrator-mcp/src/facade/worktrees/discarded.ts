import type { Redactor } from '@quarterdeck/base';
import type { JobResult } from '@quarterdeck/coordinator-protocol';
import { ResultRow, resultRow } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { shownWarnings } from './program-output.js';

export const DiscardRow = ResultRow.extend({
  session_id: z.string(),
  ref: z.string().nullable(),
  extras_ref: z.string().optional(),
  removed: z.boolean().optional(),
  deleted: z.boolean().optional(),
  kept_folder: z.string().optional(),
});
export type DiscardRow = z.output<typeof DiscardRow>;

/** Append to a message: how to get discarded work back. It is empty if no ref keeps any. */
export function recoveryNote(rows: { ref?: string | null }[]): string {
  const refs = rows.flatMap(({ ref }) => ref ?? []);
  if (refs.length === 0) return '';
  return ` To get work back, run \`git branch NAME ${refs.length === 1 ? refs[0] : 'REF'}\` in its repository.`;
}

export function discardedRow(
  session_id: string,
  { ref, extras_ref, removed, kept_folder, warnings }: JobResult<'discard'>,
  redactor: Redactor,
  maxBytes?: number,
): DiscardRow {
  const message = [
    removed ? `Discarded ${session_id}.` : `Session ${session_id} had no worktree or branch to remove.`,
    ref && `Its work is kept in ${ref}.`,
    extras_ref &&
      `What a merge would leave out, such as ignored files, is in ${extras_ref}: read it with \`git show\`, as a checkout would overwrite yours.`,
    kept_folder && `Files that do not belong in git are in ${kept_folder}, until you delete that.`,
    ...shownWarnings(warnings, redactor, maxBytes),
  ];
  const status = warnings.length > 0 ? 'warning' : 'ok';
  return {
    ...resultRow(session_id, message.filter(Boolean).join(' '), status),
    session_id,
    ref,
    extras_ref,
    removed,
    kept_folder,
  };
}
