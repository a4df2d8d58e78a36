import { isDeepStrictEqual } from 'node:util';
import type { RunReport, Session, Usage } from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';

const ShownUsage = z.object({
  input_tokens: z.int().min(0),
  output_tokens: z.int().min(0),
  cached_input_tokens: z.int().nullable(),
  cost_usd: z.number().nullable(),
});
type ShownUsage = z.output<typeof ShownUsage>;

/** What was spent by a turn, by its session, and by that session with its descendants. */
export const Spending = z.object({
  usage: ShownUsage.optional(),
  session_usage: ShownUsage.optional(),
  tree_usage: ShownUsage.optional(),
});
export type Spending = z.output<typeof Spending>;

function shown(usage: Usage | null | undefined): ShownUsage | undefined {
  if (!usage) return undefined;
  const { input_tokens, output_tokens, cached_input_tokens = null, cost_usd = null } = usage;
  return { input_tokens, output_tokens, cached_input_tokens, cost_usd };
}

export function spendingOf(
  turn: Pick<RunReport, 'usage'> | undefined,
  session: Pick<Session, 'usage' | 'tree_usage'>,
): Spending {
  return {
    usage: shown(turn?.usage),
    session_usage: shown(session.usage),
    tree_usage: shown(session.tree_usage),
  };
}

/** Leaves out a total that only repeats the narrower one, for where room is short. */
export function withoutRepeats<Row extends Spending>(row: Row): Row {
  const { usage, session_usage, tree_usage } = row;
  return {
    ...row,
    session_usage: isDeepStrictEqual(session_usage, usage) ? undefined : session_usage,
    tree_usage: isDeepStrictEqual(tree_usage, session_usage) ? undefined : tree_usage,
  };
}

/** A small cost keeps its digits, since $0.00 would read as free. */
export function formatCost(usd: number | null): string {
  if (usd === null) return 'unknown';
  return `$${usd === 0 || usd >= 0.1 ? usd.toFixed(2) : usd.toLocaleString('en', { maximumSignificantDigits: 3 })}`;
}

/** @example "54,900 tokens in (54,000 cached), 120 out, cost $0.12" */
function describe({ input_tokens, output_tokens, cached_input_tokens, cost_usd }: ShownUsage): string {
  const count = (tokens: number): string => tokens.toLocaleString('en');
  const cached = cached_input_tokens ? ` (${count(cached_input_tokens)} cached)` : '';
  return `${count(input_tokens)} tokens in${cached}, ${count(output_tokens)} out, cost ${formatCost(cost_usd)}`;
}

/** Each distinct total in words, for a person. */
export function describeSpending(spending: Spending): Partial<Record<keyof Spending, string>> {
  const { usage, session_usage, tree_usage } = withoutRepeats(spending);
  return {
    usage: usage && describe(usage),
    session_usage: session_usage && describe(session_usage),
    tree_usage: tree_usage && describe(tree_usage),
  };
}

/** A session's own agent gets its warning from the runner. */
export function unpricedWarning({
  max_cost_usd,
  usage,
  tree_usage,
}: Pick<Session, 'max_cost_usd' | 'usage' | 'tree_usage'>): string[] {
  const hasUnpricedDescendant =
    typeof usage?.cost_usd === 'number' && typeof tree_usage?.cost_usd !== 'number';
  return max_cost_usd && hasUnpricedDescendant
    ? ['A descendant has reported no cost, so max_cost_usd has not covered its work. max_tokens would.']
    : [];
}
