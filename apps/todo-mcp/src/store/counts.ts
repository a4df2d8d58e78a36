import { sql } from 'kysely';
import { batchesOf } from './batches.js';
import type { Db, Schema, TodoRow } from './schema.js';

/** The owner under which all todos are counted once more, so that their total need not add up every owner's. */
export const EVERYONE = '';

type Counted = Pick<TodoRow, 'owner' | 'shelf' | 'priority' | 'is_waiting'>;

/** Takes `before` out of the counts, and puts `after` in. */
export async function recount(trx: Db, before: Counted[], after: Counted[]): Promise<void> {
  const changes = new Map<string, Schema['todo_counts']>();
  const add = (row: Counted, step: number): void => {
    const { shelf, priority, is_waiting } = row;
    for (const owner of [row.owner, EVERYONE]) {
      const key = `${shelf} ${priority} ${owner}`;
      const { count = 0, waiting = 0 } = changes.get(key) ?? {};
      changes.set(key, { owner, shelf, priority, count: count + step, waiting: waiting + step * is_waiting });
    }
  };
  for (const row of before) add(row, -1);
  for (const row of after) add(row, 1);
  const counts = [...changes.values()].filter(({ count, waiting }) => count !== 0 || waiting !== 0);
  for (const batch of batchesOf(counts))
    await trx
      .insertInto('todo_counts')
      .values(batch)
      .onConflict((conflict) =>
        conflict.columns(['owner', 'shelf', 'priority']).doUpdateSet({
          count: sql`todo_counts.count + excluded.count`,
          waiting: sql`todo_counts.waiting + excluded.waiting`,
        }),
      )
      .execute();
}
