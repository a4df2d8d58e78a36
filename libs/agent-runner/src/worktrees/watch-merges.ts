import { type Logger, type Loop, repeat } from '@quarterdeck/base';
import type { CoordinatorApi } from '../coordinator/api.js';
import type { MergeWatch } from './merge-watch.js';
import type { Worktrees } from './worktrees.js';

const EVERY_MS = 2000;
/** An older coordinator has no route for the news. */
const OUTSIDE_MERGES_LEVEL = 5;

/** Keeps looking for work that was merged without us. It waits first, so that the runner starts no slower. */
export function watchMerges(
  worktrees: Worktrees,
  api: CoordinatorApi,
  { logger, signal, everyMs = EVERY_MS }: { logger: Logger; signal: AbortSignal; everyMs?: number },
): Loop {
  let watch: MergeWatch | undefined;
  const onFailure = (error: unknown): void => logger.debug('A look for merged work was cut short', { error });
  return repeat({ everyMs, waitFirst: true, signal, onFailure }, async (round) => {
    // The level changes if the runner registers again with an upgraded coordinator.
    if (api.level < OUTSIDE_MERGES_LEVEL) return;
    watch ??= new (await import('./merge-watch.js')).MergeWatch(worktrees, api, logger);
    await watch.round(round);
  });
}
