import { clip } from '@quarterdeck/base';
import type { RunProgress, Usage } from '@quarterdeck/coordinator-protocol';
import { type RawBuilder, sql } from 'kysely';
import { fromJson, toJson } from '../store/documents.js';
import type { RunRow } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { toDollars, toNanos } from './spend.js';

// Every list of sessions carries the last run's warnings, so they are kept short.
/** @limit A run's warnings. Further ones are left out, with a note. */
const MAX_WARNINGS = 20;
/** @limit The characters of a run's warning. A longer one is cut. */
const MAX_WARNING_LENGTH = 2000;

function shortened(warnings: string[]): string[] {
  const distinct = [...new Set(warnings)];
  const kept = distinct.slice(0, MAX_WARNINGS).map((warning) => clip(warning, MAX_WARNING_LENGTH));
  const omitted = distinct.length - kept.length;
  return omitted > 0 ? [...kept, `And ${omitted} more.`] : kept;
}

const nanosOf = (usage: Usage | null): number | null =>
  typeof usage?.cost_usd === 'number' ? toNanos(usage.cost_usd) : null;

/** 1 while a run is under way and its cost is unknown. Its session counts such runs. */
export const unpricedCount = ({ started_at, usage }: Pick<RunRow, 'started_at' | 'usage'>): number =>
  Number(started_at !== null && nanosOf(fromJson<Usage>(usage)) === null);

/**
 * Replaces an active run's totals, and moves its session's by the difference. What is left out stays as it
 * was, so nothing that is known to be spent is forgotten. Returns the run as it is now.
 */
export async function recordTotals<Run extends RunRow>(
  tx: Transaction,
  run: Run,
  { usage, warnings }: RunProgress,
): Promise<Run> {
  if (!usage && !warnings) return run;
  const before = fromJson<Usage>(run.usage);
  const nanos = nanosOf(usage ?? null) ?? nanosOf(before);
  const after = usage && {
    input_tokens: usage.input_tokens,
    output_tokens: usage.output_tokens,
    cached_input_tokens: usage.cached_input_tokens ?? before?.cached_input_tokens ?? null,
    cost_usd: nanos === null ? null : toDollars(nanos),
  };
  const totals = {
    usage: toJson(after) ?? run.usage,
    warnings:
      toJson(warnings && shortened([...(fromJson<string[]>(run.own_warnings) ?? []), ...warnings])) ??
      run.warnings,
  };
  const updated = { ...run, ...totals };
  await tx.writeTogether(
    tx.db.updateTable('runs').set(totals).where('run_id', '=', run.run_id),
    !!after &&
      tx.db
        .updateTable('sessions')
        .set({
          input_tokens: moved('input_tokens', before?.input_tokens, after.input_tokens),
          output_tokens: moved('output_tokens', before?.output_tokens, after.output_tokens),
          cached_input_tokens: moved(
            'cached_input_tokens',
            before?.cached_input_tokens,
            after.cached_input_tokens,
          ),
          cost_nanos: moved('cost_nanos', nanosOf(before), nanos),
          unpriced_runs: moved('unpriced_runs', unpricedCount(run), unpricedCount(updated)),
        })
        .where('session_id', '=', run.session_id),
  );
  return updated;
}

function moved(
  column: string,
  from: number | null | undefined,
  to: number | null,
): RawBuilder<number> | undefined {
  if (to === null) return undefined;
  return sql`coalesce(${sql.ref(column)}, 0) + cast(${to - (from ?? 0)} as bigint)`;
}
