import { sql } from 'kysely';
import type { Db, Schema, TodoRow } from './schema.js';

type Counted = Pick<TodoRow, 'shelf' | 'priority' | 'is_waiting'>;

/** Takes `before` out of the counts, and puts `after` in. */
export async function recount(trx: Db, before: Counted[], after: Counted[]): Promise<void> {
  const changes = new Map<string, Schema['todo_counts']>();
  const add = ({ shelf, priority, is_waiting }: Counted, step: number): void => {
    const { count = 0, waiting = 0 } = changes.get(shelf + priority) ?? {};
    changes.set(shelf + priority, {
      shelf,
      priority,
      count: count + step,
      waiting: waiting + step * is_waiting,
    });
  };
  for (const row of before) add(row, -1);
  for (const row of after) add(row, 1);
  const counts = [...changes.values()].filter(({ count, waiting }) => count !== 0 || waiting !== 0);
  if (counts.length === 0) return;
  await trx
    .insertInto('todo_counts')
    .values(counts)
    .onConflict((conflict) =>
      conflict.columns(['shelf', 'priority']).doUpdateSet({
        count: sql`todo_counts.count + excluded.count`,
        waiting: sql`todo_counts.waiting + excluded.waiting`,
      }),
    )
    .execute();
}
