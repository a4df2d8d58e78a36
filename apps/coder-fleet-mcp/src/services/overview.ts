import { isAppError } from '@quarterdeck/base';
import type { Call } from '@quarterdeck/mcp-core';
import pLimit from 'p-limit';
import { AgentRow } from '../agent.js';
import { ATTENTIONS, unreviewedWorkOf } from './attention.js';
import type { Described } from './directory.js';

export const SORTS = ['name', 'attention', 'time', 'cost'] as const;

type Order = (a: AgentRow, b: AgentRow) => number;

const rankOf = ({ attention }: AgentRow): number =>
  attention ? ATTENTIONS.findIndex((word) => word === attention) : ATTENTIONS.length;
const newestFirst: Order = (a, b) => (b.status_since ?? '').localeCompare(a.status_since ?? '');

/** Rows come sorted by name, and keep that order where these tie. */
export const ORDERS: Record<(typeof SORTS)[number], Order> = {
  name: () => 0,
  attention: (a, b) => rankOf(a) - rankOf(b) || newestFirst(b, a),
  time: newestFirst,
  cost: (a, b) => (b.cost_usd ?? -1) - (a.cost_usd ?? -1),
};

/** With `countsUnreviewed`, finished work that nobody has reviewed needs attention too. */
export function rowOf({ record, agent }: Described, countsUnreviewed: boolean): AgentRow {
  const row = AgentRow.parse(agent);
  const work = countsUnreviewed && !agent.attention && unreviewedWorkOf(record);
  if (!work) return row;
  return {
    ...row,
    attention: 'unreviewed',
    status_reason: [work, row.status_reason].filter(Boolean).join(' '),
  };
}

interface Costs {
  /** In the order of the agents. */
  each: (number | null)[];
  /** Of those that are known. */
  total: number | null;
  /** Requests that Coder has no price for. */
  unpriced: number;
  /** Why one of the unknown costs is unknown. */
  cause?: string;
}

/** Coder gives one cost a request. Those that cannot be read in time are unknown. */
export async function readCosts(agents: Described[], { signal, deadline }: Call): Promise<Costs> {
  let cause: string | undefined;
  const unknown = (why: string): undefined => void (cause ??= why);
  const costs = await pLimit(8).map(agents, async ({ record: { conversation } }) => {
    if (!conversation.readCost) return unknown('Coder keeps none for a task.');
    if (deadline.hasPassed) return unknown('Time ran out: narrow the list.');
    try {
      const cost = await conversation.readCost(signal);
      if (cost?.total_cost_micros !== undefined) return cost;
      return unknown('Coder tells costs from 2.36 on, to those who may see them.');
    } catch (error) {
      if (!isAppError(error) || signal.aborted) throw error;
      return unknown(error.message);
    }
  });
  const micros = costs.map((cost) => cost?.total_cost_micros);
  const known = micros.filter((amount) => amount !== undefined);
  return {
    each: micros.map((amount) => (amount === undefined ? null : amount / 1e6)),
    total:
      known.length > 0 || agents.length === 0 ? known.reduce((sum, amount) => sum + amount, 0) / 1e6 : null,
    unpriced: costs.reduce((sum, cost) => sum + (cost?.unpriced_request_count ?? 0), 0),
    cause,
  };
}
