import { countOf } from '@quarterdeck/base';
import type { Demands } from '@quarterdeck/coordinator-protocol';
import { whyNoMatch } from '../blueprints/index.js';
import type { Dependencies } from '../dependencies.js';
import { canTake, isStale, type KnownRunner, loadRunners } from '../runners/known-runners.js';
import { fromJson } from '../store/documents.js';
import { ACTIVE, type RunRow } from '../store/schema.js';
import { whyUnable } from './needs.js';

type Waiting = Pick<RunRow, 'status' | 'blocked' | 'demands' | 'depth'>;

export function whyNoRunner(runners: KnownRunner[], demands: string): string {
  const staying = runners.filter((runner) => !runner.leaving);
  if (staying.length === 0) return 'No runner is registered. Start one with `orchestrator-mcp runner`.';
  const reasons = staying
    .slice(0, 3)
    .map(
      ({ runner_id, registration }) =>
        `${runner_id}: ${whyNoMatch(registration, fromJson<Demands>(demands)) ?? whyUnable(registration, demands)}`,
    );
  return `No runner matches its demands (${reasons.join('; ')}).`;
}

/** A function that says why a run cannot move on. It costs nothing unless one of these runs is pending. */
export async function waitingReasons(
  { store: { db, writeFault }, limits }: Dependencies,
  runs: readonly Pick<RunRow, 'status'>[],
): Promise<(run: Waiting) => string | undefined> {
  if (writeFault) {
    const reason = `Its progress and its result cannot be stored. ${writeFault.message} ${writeFault.hint}`;
    return ({ status }) => (['pending', ...ACTIVE].includes(status) ? reason : undefined);
  }
  if (!runs.some(({ status }) => status === 'pending')) return () => undefined;
  const runners = await loadRunners(db);
  const loads = await db
    .selectFrom('runs')
    .select(({ fn }) => ['runner_id', 'depth', fn.countAll<number>().as('runs')])
    .where('status', 'in', ACTIVE)
    .groupBy(['runner_id', 'depth'])
    .execute();
  return ({ status, blocked, demands, depth }) => {
    if (status !== 'pending') return undefined;
    if (blocked) return 'An earlier run of its session has not ended.';
    const matching = runners.filter((runner) => canTake(runner, demands));
    if (matching.length === 0) return whyNoRunner(runners, demands);
    const online = matching.filter((runner) => !isStale(limits, runner));
    if (online.length === 0) return 'The runners that match it have stopped sending heartbeats.';
    const slots = online.map(({ runner_id, registration }) => ({
      limit: registration.max_runs ?? Infinity,
      used: loads.find((load) => load.runner_id === runner_id && load.depth === depth)?.runs ?? 0,
    }));
    if (slots.some(({ used, limit }) => used < limit))
      return 'It is queued for a runner that has a free slot.';
    const total = slots.reduce((sum, { limit }) => sum + limit, 0);
    return `The runners that match it are busy: they have ${countOf(total, 'slot')} at its depth, and none is free.`;
  };
}
