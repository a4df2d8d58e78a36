// The reply of apply_config and rollback_config.
import { countThatFits, fromRows, type Outcome, ResultRow } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { ActionInput, Name } from '../schemas.js';
import type { ApplyReport } from './apply.js';

const Names = z.array(z.string());
/** The lists of names need room too. */
const MAX_ROW_BYTES = 16_000;

export const ApplyInput = z.object({
  groups: z.array(Name).min(1).optional().describe('Only these. By default all.'),
  host: ActionInput.shape.host,
  timeout_seconds: ActionInput.shape.timeout_seconds,
});

export const ApplyOutput = z.object({
  added: Names,
  changed: Names,
  removed: Names,
  pending: Names,
  results: z.array(ResultRow),
});

/** `opening` goes before the rest, and `ifNone` stands for the rows when there was nothing to apply. */
export function outcomeOf(
  { applied, results, pending, isHalted, unrecorded }: ApplyReport,
  { opening = [], ifNone, again = 'apply_config' }: { opening?: string[]; ifNone: string; again?: string },
): Outcome<z.output<typeof ApplyOutput>> & { data: z.output<typeof ApplyOutput> } {
  const named = (wanted: string): string[] =>
    applied.filter(({ kind }) => kind === wanted).map(({ group }) => group);
  const { status, error, ...summary } = fromRows({ results }, { verb: 'Applied', noun: 'group' });
  const shown = results.slice(-countThatFits(results.toReversed(), MAX_ROW_BYTES));
  const notes = [
    ...opening,
    results.length > 0 && summary.message,
    results.length === 0 && (isHalted ? 'Nothing was applied.' : ifNone),
    results.length > 1 && error && results.at(-1)!.message,
    isHalted && `It halted there; call ${again} again for the rest.`,
    pending.length > 0 && 'The groups under pending differ from the files and were not touched.',
    shown.length < results.length && `Showing the last ${shown.length} rows.`,
    unrecorded && results.length > 0 && `No copy or record of this change was kept: ${unrecorded}`,
  ];
  const message = notes.filter(Boolean).join(' ');
  return {
    status: status === 'ok' && isHalted ? 'warning' : status,
    message,
    error: error && { ...error, message },
    data: {
      added: named('added'),
      changed: named('changed'),
      removed: named('removed'),
      pending,
      results: shown,
    },
  };
}
