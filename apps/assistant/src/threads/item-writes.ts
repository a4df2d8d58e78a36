import type { Database } from '@quarterdeck/database';
import type { Transaction } from 'kysely';
import type { Schema, StoredItem } from './schema.js';
import { THREAD_CHANGED } from './threads.js';

/**
 * Begins a write to a thread, and gives the function that adds or replaces its items. It locks the thread's row,
 * so revisions are committed in their order. Undefined if the thread is gone.
 */
export async function reviseThread(
  database: Database<Schema>,
  trx: Transaction<Schema>,
  thread_id: string,
): Promise<((items: StoredItem[]) => Promise<void>) | undefined> {
  const thread = await trx
    .updateTable('threads')
    .set((eb) => ({ revision: eb('revision', '+', 1), updated_at: new Date().toISOString() }))
    .where('id', '=', thread_id)
    .returning('revision')
    .executeTakeFirst();
  if (!thread) return undefined;
  const { revision } = thread;
  await database.notify(trx, THREAD_CHANGED, thread_id);
  return async (items) => {
    if (items.length === 0) return;
    await trx
      .insertInto('items')
      .values(items.map((item) => ({ thread_id, item_id: item.id, revision, item: JSON.stringify(item) })))
      .onConflict((conflict) =>
        conflict
          .columns(['thread_id', 'item_id'])
          .doUpdateSet((eb) => ({ revision, item: eb.ref('excluded.item') })),
      )
      .execute();
  };
}
