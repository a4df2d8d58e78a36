import { batchesOf } from './batches.js';
import { recount } from './counts.js';
import { refreshWaiting, relink } from './links.js';
import { type RowChange, tagsOf } from './rows.js';
import type { Db, TodoRow } from './schema.js';

async function retag(trx: Db, changes: RowChange[]): Promise<void> {
  const changed = changes.filter(({ before, after }) => before?.tags !== after?.tags);
  for (const ids of batchesOf(changed.flatMap(({ before }) => (before?.tags ? before.id : []))))
    await trx.deleteFrom('todo_tags').where('todo_id', 'in', ids).execute();
  const tags = changed.flatMap(({ after }) =>
    after ? tagsOf(after).map((tag) => ({ tag, todo_id: after.id, owner: after.owner })) : [],
  );
  for (const batch of batchesOf(tags)) await trx.insertInto('todo_tags').values(batch).execute();
}

/** Brings tags, counts and links in line with rows that have changed. It gives the rows whose `is_waiting` turned. */
export async function reindex(trx: Db, changes: RowChange[]): Promise<TodoRow[]> {
  await retag(trx, changes);
  await recount(
    trx,
    changes.flatMap(({ before }) => before ?? []),
    changes.flatMap(({ after }) => after ?? []),
  );
  return refreshWaiting(trx, await relink(trx, changes));
}
