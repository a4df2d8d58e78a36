import { AppError } from '@quarterdeck/base';
import type { Limits as SpendingLimits } from '@quarterdeck/coordinator-protocol';
import type { Kysely } from 'kysely';
import type { Caller, TreePosition } from '../access.js';
import { fromJson } from '../store/documents.js';
import type { Schema, SessionRow } from '../store/schema.js';
import { SPEND_COLUMNS, type SpendRow, toDollars, treeSpend } from './spend.js';

const LIMIT_NAMES = ['max_cost_usd', 'max_tokens'] as const;
type LimitName = (typeof LIMIT_NAMES)[number];

/** A limit as it is stored. A session has one for each caller that set it, and the lowest holds. */
interface SetLimit {
  name: LimitName;
  value: number;
  /** How far down the tree its setter is: the length of that session's path, or 0 for the operator. */
  rank: number;
}

const rankOf = (caller: Caller): number => caller.session?.path.length ?? 0;
const parse = (stored: string | null): SetLimit[] => fromJson<SetLimit[]>(stored) ?? [];

/** The lowest of these sessions' limits. */
export function tightestLimits(...sessions: Pick<SessionRow, 'limits'>[]): Record<LimitName, number | null> {
  const all = sessions.flatMap(({ limits }) => parse(limits));
  const lowest = (wanted: LimitName): number | null => {
    const values = all.filter(({ name }) => name === wanted).map(({ value }) => value);
    return values.length > 0 ? Math.min(...values) : null;
  };
  return { max_cost_usd: lowest('max_cost_usd'), max_tokens: lowest('max_tokens') };
}

export const hasLimitFromAbove = (caller: Caller, { limits }: SessionRow): boolean =>
  parse(limits).some(({ rank }) => rank < rankOf(caller));

/** A session's stored limits after a caller has given these. They replace its own and those of callers below it. */
export function withLimits(stored: string | null, caller: Caller, given: SpendingLimits): string | null {
  const rank = rankOf(caller);
  let limits = parse(stored);
  for (const name of LIMIT_NAMES) {
    const value = given[name];
    if (!value) continue;
    limits = limits.filter((limit) => limit.name !== name || limit.rank < rank);
    const ceiling = Math.min(...limits.filter((limit) => limit.name === name).map((limit) => limit.value));
    if (value > ceiling) {
      throw new AppError('forbidden', `Somebody above you set this session's ${name} to ${ceiling}.`, {
        hint: 'You may lower it, but only they can raise it. Say in your answer that it needs more.',
        reason: 'limit_from_above',
      });
    }
    limits.push({ name, value, rank });
  }
  return limits.length > 0 ? JSON.stringify(limits) : null;
}

type TreeRow = SpendRow & TreePosition & Pick<SessionRow, 'limits'>;

export interface ReachedLimit {
  /** The session whose limit it is. */
  holder: TreePosition;
  message: string;
  hint: string;
}

export interface Budget {
  /** The session and its ancestors, as far as they have limits. */
  limited: TreeRow[];
  /** The outermost limit that is used up. */
  reached: ReachedLimit | undefined;
  /** Undefined without a limit on cost. */
  costLeft: number | undefined;
}

/** The limits that cover a session. Call it with the tree locked to act on the answer. */
export async function budgetOf(
  db: Kysely<Schema>,
  { session_id, root_id }: Pick<SessionRow, 'session_id' | 'root_id'>,
): Promise<Budget> {
  const tree = await db
    .selectFrom('sessions')
    .select([...SPEND_COLUMNS, 'session_id', 'root_id', 'limits'])
    .where('root_id', '=', root_id)
    .orderBy('seq')
    .execute();
  const own = tree.find((session) => session.session_id === session_id);
  const limited = tree.filter(({ path, limits }) => limits !== null && own?.path.startsWith(path));
  const left = limited.flatMap((holder) => {
    const { max_cost_usd } = tightestLimits(holder);
    return max_cost_usd === null ? [] : max_cost_usd - toDollars(treeSpend(holder, tree).cost_nanos ?? 0);
  });
  return {
    limited,
    reached: limited.map((holder) => reachedLimitOf(holder, tree)).find(Boolean),
    costLeft: left.length > 0 ? Math.min(...left) : undefined,
  };
}

function reachedLimitOf(holder: TreeRow, tree: TreeRow[]): ReachedLimit | undefined {
  const { input_tokens, output_tokens, cost_nanos, unpriced_runs } = treeSpend(holder, tree);
  const { max_cost_usd, max_tokens } = tightestLimits(holder);
  const [cost, tokens] = [toDollars(cost_nanos ?? 0), input_tokens + output_tokens];
  const reached: Partial<Record<LimitName, string>> = {};
  if (max_cost_usd !== null && cost >= max_cost_usd)
    reached.max_cost_usd = `max_cost_usd is ${max_cost_usd}, and it has spent ${unpriced_runs > 0 ? 'at least ' : ''}$${cost}`;
  if (max_tokens !== null && tokens >= max_tokens)
    reached.max_tokens = `max_tokens is ${max_tokens}, and it has used ${tokens} tokens`;
  const names = Object.keys(reached);
  if (names.length === 0) return undefined;
  return {
    holder,
    message: `Session ${holder.session_id} has reached its limit, which includes its descendants: ${Object.values(reached).join('; ')}.`,
    hint: `To go on, resume session ${holder.session_id} with a higher ${names.join(' and ')}.`,
  };
}

export const explain = ({ message, hint }: ReachedLimit): string => `${message} ${hint}`;

export function refuseIfReached({ reached }: Budget): void {
  if (reached)
    throw new AppError('limit_exceeded', reached.message, { hint: reached.hint, reason: 'spending_limit' });
}
