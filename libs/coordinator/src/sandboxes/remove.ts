import type { SessionSandbox, WorktreeSummary } from '@quarterdeck/coordinator-protocol';
import { queueJob } from '../jobs/create.js';
import { doesJobs } from '../jobs/route.js';
import { loadRunners } from '../runners/known-runners.js';
import { fromJson } from '../store/documents.js';
import type { SessionRow } from '../store/schema.js';
import type { Transaction } from '../store/store.js';

/**
 * Has a runner remove what a session's sandbox kept for a resume, such as its agent's conversation. Call it in
 * the transaction that deletes the session, so that one which stays loses nothing.
 */
export async function queueSandboxRemoval(
  tx: Transaction,
  session: SessionRow,
  isLocal: boolean,
): Promise<void> {
  const { session_id, owner, wants_worktree, worktree_summary } = session;
  const sandbox = fromJson<SessionSandbox>(session.sandbox);
  // A deletion leaves a worktree alone. Its sandbox goes when it is discarded or pruned.
  if (!sandbox || (wants_worktree && !fromJson<WorktreeSummary>(worktree_summary)?.removed)) return;
  const [runner] = (await loadRunners(tx.db))
    .filter(
      (each) =>
        doesJobs(each) && !each.leaving && (isLocal || each.registration.hostname === sandbox.hostname),
    )
    .sort((a, b) => b.last_seen_at - a.last_seen_at);
  if (!runner) return;
  const { runner_id } = runner;
  await queueJob(tx, runner, { kind: 'discard', session_id, runner_id, only_if_merged: false }, { owner });
}
