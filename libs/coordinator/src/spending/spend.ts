import type { Usage } from '@quarterdeck/coordinator-protocol';
import { fromJson } from '../store/documents.js';
import type { SessionRow } from '../store/schema.js';

/** What some runs are known to have used. Money is in whole billionths of a dollar, so that sums are exact. */
export type Spend = Pick<SessionRow, (typeof AMOUNTS)[number]>;

const AMOUNTS = [
  'input_tokens',
  'output_tokens',
  'cached_input_tokens',
  'cost_nanos',
  'unpriced_runs',
] as const;

export const SPEND_COLUMNS = [...AMOUNTS, 'agent_type', 'deleted_spend', 'path'] as const;
export type SpendRow = Pick<SessionRow, (typeof SPEND_COLUMNS)[number]>;

const NANOS_PER_DOLLAR = 1e9;
/** Keeps a nonsensical report from overflowing the totals. */
const MAX_RUN_COST_USD = 1_000_000;

export const toNanos = (dollars: number): number =>
  Math.round(Math.min(dollars, MAX_RUN_COST_USD) * NANOS_PER_DOLLAR);
export const toDollars = (nanos: number): number => nanos / NANOS_PER_DOLLAR;

const NOTHING: Spend = {
  input_tokens: 0,
  output_tokens: 0,
  cached_input_tokens: null,
  cost_nanos: null,
  unpriced_runs: 0,
};

const addKnown = (a: number | null, b: number | null): number | null => (a === null ? b : a + (b ?? 0));

export function addSpend(a: Spend, b: Spend | null): Spend {
  if (!b) return a;
  return {
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    cached_input_tokens: addKnown(a.cached_input_tokens, b.cached_input_tokens),
    cost_nanos: addKnown(a.cost_nanos, b.cost_nanos),
    unpriced_runs: a.unpriced_runs + b.unpriced_runs,
  };
}

/** A script that reports no cost has none, so it leaves no sum unknown. */
export const ownSpend = (session: SpendRow): Spend =>
  addSpend(NOTHING, session.agent_type === 'procedural' ? { ...session, unpriced_runs: 0 } : session);

/** What a session and its descendants have spent, deleted ones included. `others` may hold any sessions. */
export function treeSpend(session: SpendRow, others: readonly SpendRow[]): Spend {
  const below = others.filter(({ path }) => path !== session.path && path.startsWith(session.path));
  return [session, ...below].reduce(
    (sum, each) => addSpend(addSpend(sum, ownSpend(each)), fromJson<Spend>(each.deleted_spend)),
    NOTHING,
  );
}

/** Null if nothing is known. The cost is null unless that of every run is known. */
export function usageOf(spend: Spend): Usage | null {
  const { input_tokens, output_tokens, cached_input_tokens, cost_nanos, unpriced_runs } = spend;
  const cost_usd = cost_nanos === null || unpriced_runs > 0 ? null : toDollars(cost_nanos);
  if (input_tokens + output_tokens === 0 && cost_usd === null) return null;
  return { input_tokens, output_tokens, cached_input_tokens, cost_usd };
}
