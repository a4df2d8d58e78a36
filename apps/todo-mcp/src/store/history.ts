import { type Principal, visibleOwner } from '@quarterdeck/auth';
import type { Db, TodoRow } from './schema.js';

/** What takes one change back. */
export interface Undo {
  /** The old values of the columns that changed; null if the change added the todo. */
  columns: Partial<TodoRow> | null;
  /** The next repeat, as a completion made it. */
  made?: TodoRow;
}

export const isEmpty = ({ columns }: Undo): boolean => columns !== null && Object.keys(columns).length === 0;

/** @limit Changes of one todo that can be undone. Older ones are forgotten. */
export const KEPT_PER_TODO = 20;
/** @limit Changes of all of one owner's todos that can be undone. Older ones are forgotten. */
export const KEPT_PER_OWNER = 10_000;

/** Adds changes to one owner's history. It is numbered and cut by itself, so others' changes push none out. */
export async function recordChanges(
  trx: Db,
  owner: string,
  undos: Map<number, Undo>,
  made_at: string,
): Promise<void> {
  const { last } = await trx
    .selectFrom('todo_changes')
    .select((eb) => eb.fn.max<number | null>('seq').as('last'))
    .where('owner', '=', owner)
    .executeTakeFirstOrThrow();
  let seq = last ?? 0;
  await trx
    .insertInto('todo_changes')
    .values(
      [...undos].map(([todo_id, undo]) => ({
        todo_id,
        owner,
        seq: ++seq,
        made_at,
        undo: JSON.stringify(undo),
      })),
    )
    .execute();
  if (seq > KEPT_PER_OWNER)
    await trx
      .deleteFrom('todo_changes')
      .where('owner', '=', owner)
      .where('seq', '<=', seq - KEPT_PER_OWNER)
      .execute();
  await trx
    .deleteFrom('todo_changes')
    .where('todo_id', 'in', [...undos.keys()])
    .where('id', '<=', (eb) =>
      eb
        .selectFrom('todo_changes as newer')
        .select('newer.id')
        .whereRef('newer.todo_id', '=', 'todo_changes.todo_id')
        .orderBy('newer.id', 'desc')
        .limit(1)
        .offset(KEPT_PER_TODO),
    )
    .execute();
}

/** Removes a todo's last change from the history, and gives it. */
export async function takeLastChange(trx: Db, id: number): Promise<Undo | undefined> {
  const last = await trx
    .deleteFrom('todo_changes')
    .where('id', '=', (eb) =>
      eb
        .selectFrom('todo_changes')
        .select((of) => of.fn.max('id').as('id'))
        .where('todo_id', '=', id),
    )
    .returning('undo')
    .executeTakeFirst();
  return last && (JSON.parse(last.undo) as Undo);
}

/** The todos of the latest call that changed any which the caller may see. */
export async function lastChangedIds(db: Db, caller: Principal): Promise<number[]> {
  const owner = visibleOwner(caller);
  const latest = await db
    .selectFrom('todo_changes')
    .select(['todo_id', 'made_at'])
    .$if(owner !== undefined, (all) => all.where('owner', '=', owner!))
    .orderBy(owner === undefined ? 'id' : 'seq', 'desc')
    .limit(100)
    .execute();
  return latest
    .filter(({ made_at }) => made_at === latest[0]!.made_at)
    .map(({ todo_id }) => todo_id)
    .reverse();
}
