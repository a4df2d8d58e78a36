import { messageOf } from '@quarterdeck/base';
import { JsonObject } from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';
import { isRejected } from './retry.js';

/** The request that ends a run. Its path ends in `completed`, `failed` or `stopped`. The outbox stores it as it is. */
export const PendingReport = z.object({ path: z.string(), json: JsonObject });
export type PendingReport = z.output<typeof PendingReport>;

/**
 * Sends a run's report. If the coordinator rejects it, the run is failed with that cause instead, since it
 * would otherwise stay open until the coordinator gives it up.
 */
export async function sendFinalReport(
  { path, json }: PendingReport,
  post: (path: string, json: JsonObject) => Promise<unknown>,
): Promise<void> {
  try {
    await post(path, json);
  } catch (rejection) {
    if (!isRejected(rejection)) throw rejection;
    const failedPath = path.replace(/[^/]+$/, 'failed');
    const { runner_id, worktree, usage, warnings } = json;
    const bare = {
      ...(runner_id !== undefined && { runner_id }),
      error: `The run ended, but its report was refused. ${messageOf(rejection)}`,
    };
    // The worktree tells the caller where the work is, so it is left out only if it is what was rejected.
    await post(failedPath, { ...bare, worktree, usage, warnings }).catch((error: unknown) => {
      if (!isRejected(error)) throw error;
      return post(failedPath, bare);
    });
  }
}
