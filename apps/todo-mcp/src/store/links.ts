import { sql, type SqlBool } from 'kysely';
import { batchesOf } from './batches.js';
import { recount } from './counts.js';
import { blockersOf, type FullRow, type RowChange } from './rows.js';
import type { Db, Schema, TodoRow } from './schema.js';

export type Link = Schema['todo_links'];

/** A subquery, since for a join SQLite may choose to begin with all active todos. */
const IS_OPEN = sql<SqlBool>`(select shelf from todos awaited where awaited.id = awaited_id) = 'active'`;

export function linksOf(row: Pick<TodoRow, 'id' | 'parent_id' | 'blocked_by'>): Link[] {
  const { id, parent_id } = row;
  const links = blockersOf(row).map((awaited_id): Link => ({ waiter_id: id, awaited_id, kind: 'blocker' }));
  return parent_id === null ? links : [...links, { waiter_id: parent_id, awaited_id: id, kind: 'subtask' }];
}

export const hasNewLinks = ({ before, after }: RowChange): boolean =>
  after !== undefined &&
  ((after.parent_id !== null && after.parent_id !== before?.parent_id) ||
    blockersOf(after).some((id) => !before || !blockersOf(before).includes(id)));

const hasOtherLinks = ({ before, after }: RowChange): boolean =>
  (['parent_id', 'blocked_by'] as const).some(
    (column) => (before?.[column] ?? null) !== (after?.[column] ?? null),
  );

/** Stores the links of rows that have changed, and gives the todos that may have begun or ceased to wait. */
export async function relink(trx: Db, changes: RowChange[]): Promise<number[]> {
  const relinked = changes.filter(hasOtherLinks);
  const old = relinked.flatMap(({ before }) => before ?? []);
  for (const ids of batchesOf(old.map(({ id }) => id))) {
    await trx.deleteFrom('todo_links').where('kind', '=', 'blocker').where('waiter_id', 'in', ids).execute();
    await trx.deleteFrom('todo_links').where('kind', '=', 'subtask').where('awaited_id', 'in', ids).execute();
  }
  const links = relinked.flatMap(({ after }) => (after ? linksOf(after) : []));
  for (const batch of batchesOf(links)) await trx.insertInto('todo_links').values(batch).execute();

  const waiters = new Set([...old.flatMap(linksOf), ...links].map(({ waiter_id }) => waiter_id));
  const moved = changes.flatMap(({ before, after }) =>
    before && before.shelf !== after?.shelf ? before.id : [],
  );
  for (const ids of batchesOf(moved)) {
    const found = await trx
      .selectFrom('todo_links')
      .select('waiter_id')
      .where('awaited_id', 'in', ids)
      .execute();
    for (const { waiter_id } of found) waiters.add(waiter_id);
  }
  return [...waiters];
}

/** Works out `is_waiting` for these todos, and gives those for which it turned. */
export async function refreshWaiting(trx: Db, waiters: number[]): Promise<TodoRow[]> {
  const waits = sql<number>`cast(exists (select 1 from todo_links where waiter_id = todos.id and ${IS_OPEN}) as integer)`;
  const turned: TodoRow[] = [];
  for (const ids of batchesOf(waiters)) {
    const update = trx.updateTable('todos').set({ is_waiting: sql`1 - is_waiting` });
    turned.push(
      ...(await update.where('id', 'in', ids).where('is_waiting', '!=', waits).returningAll().execute()),
    );
  }
  await recount(
    trx,
    turned.map((row) => ({ ...row, is_waiting: 1 - row.is_waiting })),
    turned,
  );
  return turned;
}

/** Adds to each row the blockers and the number of sub-tasks that are still active. */
export async function withOpenLinks(db: Db, rows: TodoRow[]): Promise<FullRow[]> {
  const waiting = rows.filter(({ is_waiting }) => is_waiting).map(({ id }) => id);
  if (waiting.length === 0) return rows;
  // A parent may have thousands of sub-tasks, so they are counted under the id 0.
  const blocker = sql<number>`case kind when 'blocker' then awaited_id else 0 end`;
  const open = await db
    .selectFrom('todo_links')
    .select((eb) => ['waiter_id', blocker.as('blocker'), eb.fn.countAll<number>().as('count')])
    .where('waiter_id', 'in', waiting)
    .where(IS_OPEN)
    .groupBy(['waiter_id', 'blocker'])
    .orderBy('blocker')
    .execute();
  return rows.map((row) => {
    const own = open.filter(({ waiter_id }) => waiter_id === row.id);
    const blockers = own.flatMap((link) => link.blocker || []);
    return {
      ...row,
      open_blockers: blockers.length > 0 ? blockers : undefined,
      open_subtasks: own.find((link) => link.blocker === 0)?.count,
    };
  });
}
