import { AppError, type Settings } from '@quarterdeck/base';
import { type Database, type DatabaseOptions, openDatabase } from '@quarterdeck/database';
import { type Kysely, sql, type Transaction } from 'kysely';
import { URL_SETTING } from '../settings.js';
import { findTodos, type Query } from './finder.js';
import { columnsOf, type Fields, newRow, type NewRow, tagsOf } from './rows.js';
import { MIGRATIONS, type Schema, type TodoRow } from './schema.js';

type Trx = Transaction<Schema>;

/** Keeps a statement's parameters within both databases' limits. */
const BATCH = 200;

export const databaseOptions = (settings: Settings): DatabaseOptions => ({
  settings,
  name: 'todo',
  urlSetting: URL_SETTING,
  migrations: MIGRATIONS,
});

/** Brings the tags and counts in line with rows that have changed. */
async function reindex(trx: Trx, before: TodoRow[], after: TodoRow[]): Promise<void> {
  if (before.length > 0)
    await trx
      .deleteFrom('todo_tags')
      .where(
        'todo_id',
        'in',
        before.map(({ id }) => id),
      )
      .execute();
  const tags = after.flatMap((row) => tagsOf(row).map((tag) => ({ tag, todo_id: row.id })));
  if (tags.length > 0) await trx.insertInto('todo_tags').values(tags).execute();

  const changes = new Map<string, Schema['todo_counts']>();
  for (const [rows, step] of [
    [before, -1],
    [after, 1],
  ] as const) {
    for (const { shelf, priority } of rows)
      changes.set(shelf + priority, {
        shelf,
        priority,
        count: (changes.get(shelf + priority)?.count ?? 0) + step,
      });
  }
  // The counts are written in one order, so that two writers do not deadlock.
  const counts = [...changes].sort().flatMap(([, change]) => (change.count === 0 ? [] : change));
  if (counts.length === 0) return;
  await trx
    .insertInto('todo_counts')
    .values(counts)
    .onConflict((conflict) =>
      conflict.columns(['shelf', 'priority']).doUpdateSet({ count: sql`todo_counts.count + excluded.count` }),
    )
    .execute();
}

async function insert(trx: Trx, rows: NewRow[]): Promise<TodoRow[]> {
  const inserted = await trx
    .insertInto('todos')
    .values(rows)
    .onConflict((conflict) => conflict.column('origin').doNothing())
    .returningAll()
    .execute();
  await reindex(trx, [], inserted);
  return inserted;
}

async function select(db: Kysely<Schema>, ids: number[], lock = false): Promise<TodoRow[]> {
  const query = db.selectFrom('todos').selectAll().where('id', 'in', ids).orderBy('id');
  const rows = await (lock ? query.forUpdate() : query).execute();
  const missing = ids.filter((id) => !rows.some((row) => row.id === id));
  if (missing.length === 0) return rows;
  throw new AppError('not_found', `No todo has the id ${missing.join(', ')}. Nothing was changed.`, {
    hint: 'list_todos and search_todos give the ids.',
  });
}

export class Store {
  private constructor(private readonly database: Database<Schema>) {}

  static async open(settings: Settings): Promise<Store> {
    return new Store(await openDatabase<Schema>(databaseOptions(settings)));
  }

  async create(fields: Fields): Promise<TodoRow> {
    const now = new Date().toISOString();
    const [row] = await this.database.write((trx) =>
      insert(trx, [newRow(fields, { created_at: now, updated_at: now, origin: null })]),
    );
    return row!;
  }

  find(query: Query): Promise<{ rows: TodoRow[]; total: number }> {
    return findTodos(this.database, query);
  }

  get(ids: number[]): Promise<TodoRow[]> {
    return select(this.database.db, ids);
  }

  /** `fieldsFor` sees each todo as it is inside the transaction. */
  update(ids: number[], fieldsFor: (row: TodoRow) => Partial<Fields>): Promise<TodoRow[]> {
    return this.change(ids, (row) => {
      if (row.shelf !== 'deleted') return columnsOf(fieldsFor(row));
      throw new AppError('not_found', `Todo ${row.id} is deleted. Nothing was changed.`, {
        hint: `Call restore_todo for '${row.id}' first, to bring it back.`,
      });
    });
  }

  /** Deletes or restores todos. `changed` is false for one that was in that state already. */
  async move(ids: number[], to: 'deleted' | 'restored'): Promise<{ row: TodoRow; changed: boolean }[]> {
    const changed = new Map<number, boolean>();
    const rows = await this.change(ids, ({ id, shelf, status }) => {
      const target = to === 'deleted' ? to : status;
      changed.set(id, shelf !== target);
      return shelf === target ? undefined : { shelf: target };
    });
    return rows.map((row) => ({ row, changed: changed.get(row.id)! }));
  }

  /** Adds all rows or none. Ids are kept if there are no todos yet. */
  import(rows: NewRow[]): Promise<{ added: number; keptIds: boolean }> {
    const isPostgres = this.database.kind === 'postgres';
    return this.database.write(async (trx) => {
      if (isPostgres) await sql`lock table todos in exclusive mode`.execute(trx);
      const keptIds = !(await trx.selectFrom('todos').select('id').limit(1).executeTakeFirst());
      let added = 0;
      for (let start = 0; start < rows.length; start += BATCH) {
        const batch = rows.slice(start, start + BATCH);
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
        if (fresh.length > 0) added += (await insert(trx, fresh)).length;
      }
      if (isPostgres && keptIds && added > 0)
        await sql`select setval(pg_get_serial_sequence('todos', 'id'), max(id)) from todos`.execute(trx);
      // Without fresh statistics the first pages after a large import would scan the table.
      if (isPostgres) await sql`analyze todos, todo_tags`.execute(trx);
      return { added, keptIds };
    });
  }

  close(): Promise<void> {
    return this.database.close();
  }

  /** One transaction: an unknown id, or a throw of `edit`, leaves every todo as it was. */
  private change(ids: number[], edit: (row: TodoRow) => Partial<TodoRow> | undefined): Promise<TodoRow[]> {
    return this.database.write(async (trx) => {
      const before = await select(trx, ids, this.database.kind === 'postgres');
      const updated_at = new Date().toISOString();
      const after: TodoRow[] = [];
      for (const row of before) {
        const columns = edit(row);
        if (columns)
          await trx
            .updateTable('todos')
            .set({ ...columns, updated_at })
            .where('id', '=', row.id)
            .execute();
        after.push(columns ? { ...row, ...columns, updated_at } : row);
      }
      await reindex(trx, before, after);
      return after;
    });
  }
}
