import { AppError, countOf, listSome, type Redactor } from '@quarterdeck/base';
import { type Job, JOB_RESULTS, type JobRequest, MergeResult } from '@quarterdeck/coordinator-protocol';
import {
  failed,
  itemsThatFit,
  jsonBytes,
  ok,
  type Outcome,
  PAGE_BYTES,
  warning,
} from '@quarterdeck/mcp-core';
import type { View } from '@quarterdeck/terminal';
import * as z from 'zod';
import { errorOf, resultOf } from './jobs.js';
import { failureView, shownCommand, shownWarnings } from './program-output.js';

const Row = MergeResult.extend({ checked: z.boolean().optional() });
type Row = z.output<typeof Row>;

export const MergeReply = z.object({
  merge_id: z.string(),
  dry_run: z.boolean(),
  results: z.array(Row),
  pending: z.array(z.string()).optional(),
});
export type MergeReply = z.output<typeof MergeReply>;
export type MergeRequest = Extract<JobRequest, { kind: 'merge' }>;

const MOST_NAMED = 5;
/** How much each text or list of a row may take, in the order in which they are tried. */
const PART_BYTES = [PAGE_BYTES, 16_000, 8000, 4000, 2000, 1000, 500, 250, 120, 60];

/** The rows that are settled. A merge that has not ended may have none. */
export const settledIn = (job: Job): MergeResult[] =>
  job.status === 'completed'
    ? resultOf('merge', job).results
    : (JOB_RESULTS.merge.safeParse(job.result).data?.results ?? []);

function shownRow(row: MergeResult, redactor: Redactor, partBytes: number): Row {
  const { check, setup, blocking_files, warnings } = row;
  return {
    ...row,
    message: redactor.mask(row.message, { maxLength: Math.max(120, partBytes) }),
    conflicts: itemsThatFit(row.conflicts, partBytes),
    blocking_files: blocking_files && itemsThatFit(blocking_files, partBytes),
    check: check && {
      ...shownCommand(check, redactor, check.passed ? partBytes / 8 : partBytes),
      stale: check.stale,
    },
    setup: setup && shownCommand(setup, redactor, partBytes),
    warnings: warnings?.length ? shownWarnings(warnings, redactor, partBytes) : undefined,
    checked: row.outcome === 'merged' ? check?.passed === true && !check.stale : undefined,
  };
}

/** A reply's text indents each line of a row, where its JSON does not. */
const sizeOf = (rows: Row[]): number => jsonBytes(rows) + 3 * JSON.stringify(rows).split('\\n').length;

/** Every session keeps its row, so it is their outputs and lists that give way. */
function fitRows(all: MergeResult[], redactor: Redactor): { rows: Row[]; isCut: boolean } {
  let rows: Row[] = [];
  for (const partBytes of PART_BYTES) {
    rows = all.map((row) => shownRow(row, redactor, partBytes));
    if (sizeOf(rows) <= PAGE_BYTES) return { rows, isCut: partBytes < PAGE_BYTES };
  }
  return { rows, isCut: true };
}

function listed(label: string, rows: Row[]): string | false {
  const ids = rows.map((row) => row.session_id);
  return rows.length > 0 && `${label}: ${listSome(ids, MOST_NAMED)}.`;
}

function summarise(rows: Row[], { session_ids, dry_run }: MergeRequest): { text: string; isClean: boolean } {
  const having = (outcome: Row['outcome']): Row[] => rows.filter((row) => row.outcome === outcome);
  const troubles = [
    listed('Conflict', having('conflict')),
    listed('Check failed', having('check_failed')),
    listed('Blocked', having('blocked')),
    listed(
      'No check ran, so the work is unchecked',
      having('merged').filter((row) => !row.check),
    ),
    listed(
      'With warnings',
      rows.filter((row) => row.warnings),
    ),
  ].filter(Boolean);
  const count = `${having('merged').length} of ${countOf(session_ids.length, 'session')}`;
  const sentences = [
    dry_run ? `Would merge ${count}. Nothing was changed.` : `Merged ${count}.`,
    listed('Nothing to merge', having('nothing_to_merge')),
    ...troubles,
    troubles.length > 0 && "Each session's result says more.",
  ];
  return { text: sentences.filter(Boolean).join(' '), isClean: troubles.length === 0 };
}

/** What a merge has come to. `lost` is why it could not be followed any further. */
export function mergeReply(
  job: Job,
  request: MergeRequest,
  redactor: Redactor,
  lost?: AppError,
): Outcome<MergeReply> {
  const { rows, isCut } = fitRows(settledIn(job), redactor);
  const pending = request.session_ids.filter((id) => !rows.some((row) => row.session_id === id));
  const data = {
    merge_id: job.job_id,
    dry_run: request.dry_run,
    results: rows,
    pending: pending.length > 0 ? pending : undefined,
  };
  const { text, isClean } = summarise(rows, request);
  const summary = isCut
    ? `${text} Long outputs and lists are cut; fewer sessions at a time show more.`
    : text;
  const waitOn = `Call merge_agent_sessions with merge_id to wait on: it is ${job.job_id}.`;
  if (lost) {
    const message = `The merge was accepted, but following it failed. ${lost.message}`;
    const hint = lost.code === 'not_found' ? lost.hint : `${lost.hint} ${waitOn}`;
    return failed(new AppError(lost.code, message, { hint, retryable: false }), data);
  }
  if (job.status === 'failed') {
    const { code, message, hint } = errorOf(job, redactor);
    return failed(
      new AppError(code, rows.length > 0 ? `${message} Before that: ${summary}` : message, { hint }),
      data,
    );
  }
  if (job.status === 'completed') return (isClean && !data.pending ? ok : warning)(summary, data);
  const state = job.status === 'pending' ? `waits for the runner on ${job.hostname}` : 'goes on';
  const soFar = rows.length > 0 ? ` So far: ${summary}` : '';
  return warning(
    `Time ran out, and the merge ${state}, with ${pending.length} pending.${soFar} ${waitOn}`,
    data,
  );
}

export const isUndone = ({ results, pending }: MergeReply): boolean =>
  pending !== undefined ||
  results.some(({ outcome }) => outcome !== 'merged' && outcome !== 'nothing_to_merge');

const styleOf = ({ outcome, checked }: Row): 'bold' | 'yellow' =>
  checked || outcome === 'nothing_to_merge' ? 'bold' : 'yellow';

export const mergeView = (
  { results, pending }: MergeReply,
  inCommands: (advice: string, row?: object) => string,
): View => [
  ...results.flatMap((row): View => [
    {
      prose: `${row.session_id}: ${row.outcome}${row.checked === false ? ', unchecked' : ''}`,
      style: styleOf(row),
    },
    { prose: inCommands([row.message, ...(row.warnings ?? [])].join(' '), row), indent: 2 },
    { facts: { commit: row.commit, conflicts: row.conflicts, in_the_way: row.blocking_files }, indent: 2 },
    ...failureView(row.setup),
    ...failureView(row.check),
  ]),
  { facts: { pending } },
];
