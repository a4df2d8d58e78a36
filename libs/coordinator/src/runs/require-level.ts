import { isBelow, type TreePosition } from '../access.js';
import type { Transaction } from '../store/store.js';
import { type Level, withLevelOfAtLeast } from './needs.js';

/** Keeps runs that were accepted earlier, and have not begun, from a runner that would ignore the new options. */
export async function requireLevel(
  tx: Transaction,
  level: Level,
  session: TreePosition,
  { descendants }: { descendants: boolean },
): Promise<void> {
  const waiting = await tx.db
    .selectFrom('runs')
    .innerJoin('sessions', 'sessions.last_run_id', 'runs.run_id')
    .select(['run_id', 'demands'])
    .where('sessions.root_id', '=', session.root_id)
    .where((query) =>
      query.or([query('sessions.path', '=', session.path), ...(descendants ? [isBelow(session)] : [])]),
    )
    .where('runs.status', 'in', ['pending', 'claimed'])
    .execute();
  for (const { run_id, demands } of waiting) {
    const raised = withLevelOfAtLeast(demands, level);
    await tx.writeTogether(tx.db.updateTable('runs').set({ demands: raised }).where('run_id', '=', run_id));
    tx.announceWork(raised);
  }
}
