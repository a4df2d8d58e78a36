import { AppError } from '@quarterdeck/base';
import type { CoordinatorClient, SessionFilter } from '@quarterdeck/coordinator-client';
import { type RunRequest, WorktreeOptions } from '@quarterdeck/coordinator-protocol';
import type { Submission } from './sessions.js';
import { Steering } from './steering.js';

/** The levels of the coordinator's API that brought requests, steering and limits; checks and jobs; and the inbox. */
export const LEVELS = { steering: 2, jobs: 3, attention: 5 };

const STEERING_ARGUMENTS = [...Steering.keyof().options, 'title', 'reference', 'if_busy'] as const;
const WORKTREE_ARGUMENTS = [...WorktreeOptions.keyof().options, 'merge_target'] as const;

export const hasLevel = async (
  coordinator: CoordinatorClient,
  level: number,
  signal: AbortSignal,
): Promise<boolean> => (await coordinator.apiLevel(signal)) >= level;

/** The same, but asks again before it says no: it may have been upgraded since it last answered. */
export async function hasLevelNow(
  coordinator: CoordinatorClient,
  level: number,
  signal: AbortSignal,
): Promise<boolean> {
  if (await hasLevel(coordinator, level, signal)) return true;
  await coordinator.health(signal);
  return hasLevel(coordinator, level, signal);
}

/** Throws unless the coordinator has what the caller wants. `lack` completes "This coordinator". */
export async function requireLevel(
  coordinator: CoordinatorClient,
  level: number,
  lack: string,
  signal: AbortSignal,
): Promise<void> {
  if (await hasLevelNow(coordinator, level, signal)) return;
  throw new AppError('not_configured', `This coordinator ${lack}, so nothing was sent.`, {
    hint: (await coordinator.isOurs(signal))
      ? 'Do without, or restart the coordinator on this version of Quarterdeck. `orchestrator-mcp local stop` does that for the local one.'
      : "Do without, or use Quarterdeck's coordinator.",
  });
}

/** The arguments that are about a worktree. 0, '' and [] count: each turns a default off. */
export const worktreeArgumentsOf = (request: Partial<RunRequest>): string[] =>
  WORKTREE_ARGUMENTS.filter((name) => request[name] !== undefined);

/** Refuses the arguments that this coordinator would ignore without a word. */
export async function checkArguments(
  coordinator: CoordinatorClient,
  request: Submission,
  signal: AbortSignal,
): Promise<void> {
  const steering = STEERING_ARGUMENTS.filter((name) => request[name]);
  const worktree = worktreeArgumentsOf(request);
  if (steering.length + worktree.length === 0) return;
  const unknown = (await hasLevel(coordinator, LEVELS.steering, signal))
    ? worktree
    : [...steering, ...worktree];
  const level = worktree.length > 0 ? LEVELS.jobs : LEVELS.steering;
  await requireLevel(coordinator, level, `does not know ${unknown.join(', ')}`, signal);
}

/** Refuses the filters that this coordinator would ignore, and so list every session. */
export async function checkFilter(
  coordinator: CoordinatorClient,
  filter: SessionFilter,
  signal: AbortSignal,
): Promise<void> {
  const newer = ['reference', 'merged_since'].filter((name) => name in filter);
  if (newer.length > 0)
    await requireLevel(coordinator, LEVELS.attention, `cannot filter by ${newer.join(' or ')}`, signal);
}
