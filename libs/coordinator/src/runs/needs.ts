import {
  type Blueprint,
  type Demands,
  type Registration,
  SANDBOX_LEVEL,
} from '@quarterdeck/coordinator-protocol';
import type { Budget } from '../spending/limits.js';
import { fromJson } from '../store/documents.js';
import type { RunRow, SessionRow } from '../store/schema.js';
import { optionsInForce } from '../worktrees/plan.js';

/** What a runner must be able to do, or it would ignore a part of the run without a word. */
interface Needs {
  api_level?: Level;
  worktree?: true;
}

/** A run's needs are stored among its demands, as runs with equal demands form one queue. */
type StoredDemands = Demands & Needs;

const BROUGHT_BY_LEVEL = {
  2: 'ask, model, effort, max_cost_usd and max_tokens',
  3: 'base, branch, copy, setup, check and the other options of a worktree',
  [SANDBOX_LEVEL]: 'sessions in a sandbox',
};
export type Level = keyof typeof BROUGHT_BY_LEVEL;

type RunChoices = Partial<Pick<RunRow, 'model' | 'effort' | 'blueprint' | 'merge_target'>>;
type SessionChoices = Partial<
  Pick<SessionRow, 'model' | 'effort' | 'ask' | 'wants_worktree' | 'worktree_options'>
> &
  Pick<SessionRow, 'sandbox' | 'inherited_sandbox'>;

function levelFor(run: RunChoices, session: SessionChoices, isLimited: boolean): Level | undefined {
  if (session.sandbox || session.inherited_sandbox || fromJson<Blueprint>(run.blueprint ?? null)?.sandbox)
    return SANDBOX_LEVEL;
  if (session.wants_worktree) {
    const options = optionsInForce(session.worktree_options ?? null, run.blueprint ?? null);
    if (Object.keys(options).length > 0 || typeof run.merge_target === 'number') return 3;
  }
  const isSteered = run.model || run.effort || session.model || session.effort || session.ask;
  return isSteered || isLimited ? 2 : undefined;
}

export const isLimited = (budget: Budget | undefined): boolean => Boolean(budget?.limited.length);

/** The demands to store for a run of this session. */
export function withNeeds(
  demands: string,
  run: RunChoices,
  session: SessionChoices,
  isLimited: boolean,
): string {
  const api_level = levelFor(run, session, isLimited);
  return JSON.stringify({
    ...shownDemands(demands),
    api_level,
    worktree: session.wants_worktree ? true : undefined,
  });
}

export function withLevelOfAtLeast(stored: string, level: Level): string {
  const { api_level = level, worktree } = fromJson<StoredDemands>(stored);
  return JSON.stringify({ ...shownDemands(stored), api_level: Math.max(api_level, level), worktree });
}

export function shownDemands(stored: string): Demands {
  const demands = fromJson<StoredDemands>(stored);
  delete demands.api_level;
  delete demands.worktree;
  return demands;
}

export const needsOptions = (demands: string): boolean =>
  fromJson<StoredDemands>(demands).api_level !== undefined;

/** Every version of our runner sends an `instance_id`. Upstream's, which would work in the project itself, does not. */
export const makesWorktrees = ({ instance_id }: Registration): boolean => Boolean(instance_id);

/** What this runner lacks for such a run, as in `cannot make a worktree`; undefined if nothing. */
export function whyUnable(runner: Registration, demands: string): string | undefined {
  const { api_level, worktree } = fromJson<StoredDemands>(demands);
  if (worktree && !makesWorktrees(runner))
    return 'cannot make a worktree; start `orchestrator-mcp runner` on that machine';
  if (api_level === undefined || (runner.api_level ?? 1) >= api_level) return undefined;
  return `is too old for ${BROUGHT_BY_LEVEL[api_level]}, which need API level ${api_level}; upgrade it`;
}
