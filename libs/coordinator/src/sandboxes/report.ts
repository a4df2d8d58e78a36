import { SANDBOX_LEVEL, type SessionSandbox } from '@quarterdeck/coordinator-protocol';
import { findSession, isBelow } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { runConflict } from '../errors.js';
import type { RunnerIdentity } from '../runners/known-runners.js';
import { lockOwnRun } from '../runs/reports.js';
import { requireLevel } from '../runs/require-level.js';

/** Keeps the sandbox that a runner has built, before anything runs in it. */
export function reportSandbox(
  { store }: Dependencies,
  runId: string,
  runner: RunnerIdentity,
  built: SessionSandbox,
): Promise<void> {
  return store.transaction(async (tx) => {
    const { db } = tx;
    const run = await lockOwnRun(tx, runId, runner);
    if (run.completed_at !== null || run.started_at === null)
      throw runConflict(run, `The run is ${run.status}, so it may not enter a sandbox.`);
    const session = (await findSession(db, run.session_id))!;
    const sandbox = JSON.stringify(built);
    if (sandbox === session.sandbox) return;
    const sessions = db.updateTable('sessions');
    await tx.writeTogether(
      sessions.set({ sandbox }).where('session_id', '=', session.session_id),
      // It can resume all its descendants, also those from before it had a sandbox.
      sessions
        .set({ inherited_sandbox: sandbox })
        .where(isBelow(session))
        .where((query) =>
          query.or([query('inherited_sandbox', 'is', null), query('depth', '=', session.depth + 1)]),
        ),
    );
    if (session.sandbox === null) await requireLevel(tx, SANDBOX_LEVEL, session, { descendants: true });
    tx.announce({ kind: 'session_updated', sessionId: session.session_id });
  });
}
