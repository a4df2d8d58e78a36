import { AppError } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import * as z from 'zod';
import type { Submission } from './sessions.js';

/** The level of the coordinator's API that brought requests, steering and limits. */
const STEERING_LEVEL = 2;

/** What a start sets for its session, and a resume may change. */
export const Steering = z.object({
  model: z.string().trim().max(200).optional(),
  effort: z.string().trim().max(200).optional(),
  ask: z.boolean().optional(),
  max_cost_usd: z.number().positive().optional(),
  max_tokens: z.int().min(1).optional(),
});

const ARGUMENTS = [...Steering.keyof().options, 'title', 'reference', 'if_busy'] as const;

export const canSteer = async (coordinator: CoordinatorClient, signal: AbortSignal): Promise<boolean> =>
  (await coordinator.apiLevel(signal)) >= STEERING_LEVEL;

/** Throws unless the coordinator has what the caller wants. `lack` completes "This coordinator". */
export async function requireSteering(
  coordinator: CoordinatorClient,
  lack: string,
  signal: AbortSignal,
): Promise<void> {
  if (await canSteer(coordinator, signal)) return;
  // It may have been upgraded since it last answered.
  await coordinator.health(signal);
  if (await canSteer(coordinator, signal)) return;
  throw new AppError('not_configured', `This coordinator ${lack}, so nothing was sent.`, {
    hint: (await coordinator.isOurs(signal))
      ? 'Do without, or restart the coordinator on this version of Quarterdeck. `orchestrator-mcp local stop` does that for the local one.'
      : "Do without, or use Quarterdeck's coordinator.",
  });
}

/** Refuses the arguments that this coordinator would ignore without a word. */
export async function checkSteering(
  coordinator: CoordinatorClient,
  request: Submission,
  signal: AbortSignal,
): Promise<void> {
  const given = ARGUMENTS.filter((name) => request[name]);
  if (given.length > 0) await requireSteering(coordinator, `does not know ${given.join(', ')}`, signal);
}
