import type { Demands, Registration } from '@quarterdeck/coordinator-protocol';
import type { Budget } from '../spending/limits.js';
import { fromJson } from '../store/documents.js';
import type { RunRow, SessionRow } from '../store/schema.js';

/** A run's stored demands. The level lies among them, as runs with equal demands form one queue. */
type StoredDemands = Demands & { api_level?: number };

type Choices = Partial<Pick<RunRow, 'model' | 'effort'>>;

/** Whether a runner below level 2 would ignore something that was asked for. */
export const needsLevel2 = (
  run: Choices,
  session: Choices & Partial<Pick<SessionRow, 'ask'>>,
  isLimited: boolean,
): boolean => Boolean(run.model || run.effort || session.model || session.effort || session.ask || isLimited);

export const isLimited = (budget: Budget | undefined): boolean => Boolean(budget?.limited.length);

export function withApiLevel(demands: string, needsLevel2: boolean): string {
  return JSON.stringify({ ...shownDemands(demands), api_level: needsLevel2 ? 2 : undefined });
}

export function shownDemands(stored: string): Demands {
  const demands = fromJson<StoredDemands>(stored);
  delete demands.api_level;
  return demands;
}

export const needsOptions = (demands: string): boolean =>
  fromJson<StoredDemands>(demands).api_level !== undefined;

export function whyTooOld({ api_level }: Registration, demands: string): string | undefined {
  if ((api_level ?? 1) >= (fromJson<StoredDemands>(demands).api_level ?? 1)) return undefined;
  return 'is too old for ask, model, effort, max_cost_usd and max_tokens, which need API level 2; upgrade it';
}
