import { sql } from 'kysely';
import { batchesOf } from './batches.js';
import { reindex } from './reindex.js';
import type { NewRow } from './rows.js';
import type { Store } from './store.js';

/** Adds all rows or none. Ids are kept if there are no todos yet. */
export function importRows(store: Store, rows: NewRow[]): Promise<{ added: number; keptIds: boolean }> {
  const isPostgres = store.kind === 'postgres';
  return store.write(async (trx) => {
    const keptIds = !(await trx.selectFrom('todos').select('id').limit(1).executeTakeFirst());
    let added = 0;
    for (const batch of batchesOf(rows)) {
      // Rows from a copy of this very list have no origin, so their id and creation time identify them.
      const here = await trx
        .selectFrom('todos')
        .select(['id', 'created_at'])
        .where(
          'id',
          'in',
          batch.map(({ id }) => id!),
        )
        .execute();
      const fresh = batch
        .filter((row) => !here.some(({ id, created_at }) => id === row.id && created_at === row.created_at))
        .map(({ id, ...row }) => (keptIds ? { id, ...row } : row));
      if (fresh.length === 0) continue;
      const inserted = await trx
        .insertInto('todos')
        .values(fresh)
        .onConflict((conflict) => conflict.column('origin').doNothing())
        .returningAll()
        .execute();
      await reindex(
        trx,
        inserted.map((after) => ({ after })),
      );
      added += inserted.length;
    }
    if (isPostgres && keptIds && added > 0)
      await sql`select setval(pg_get_serial_sequence('todos', 'id'), max(id)) from todos`.execute(trx);
    // Without fresh statistics the first pages after a large import would scan the table.
    if (isPostgres) await sql`analyze todos, todo_tags, todo_links`.execute(trx);
    return { added, keptIds };
  });
}
