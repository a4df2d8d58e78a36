import { AppError } from '@quarterdeck/base';
import { sql } from 'kysely';
import { batchesOf } from './batches.js';
import { describeCycle, findCycle } from './cycles.js';
import { linksOf, refreshWaiting, relink } from './links.js';
import { reindex } from './reindex.js';
import { blockersOf, columnsOf } from './rows.js';
import type { Db, TodoRow } from './schema.js';
import type { Store } from './store.js';

export interface Incoming {
  /** Its id and its links are those of the source. */
  row: TodoRow;
  /** A second identity under which the list may have it already. */
  alias?: string;
}

export interface Source<Todo extends Incoming> {
  todos: Todo[];
  /** Whether the ids mean something to the user. They are then kept if the list is empty. */
  hasOwnIds: boolean;
  /** The identities of todos that the source links to without holding them. */
  outside?: Map<number, string>;
  /** The identity that one of our todos would have in this source, after an export. */
  exportedAs?: (identity: string) => string;
}

export interface Imported<Todo extends Incoming> {
  /** Each with its row as stored, and whether it lost a link to a todo that is nowhere to be found. */
  added: { todo: Todo; row: TodoRow; hasLostLink: boolean }[];
  /** Those that the list has already, but in another state or without their description. */
  differing: Todo[];
  keptIds: boolean;
}

/** What tells a todo from all others, in whichever list it is and whatever its id there. */
export const identityOf = (row: Pick<TodoRow, 'id' | 'created_at' | 'origin'>): string =>
  row.origin ?? `${row.id} ${row.created_at}`;

/** Each owner may have a todo of the same identity, as when two people import one file. */
export const ownedIdentityOf = (
  row: Pick<TodoRow, 'id' | 'created_at' | 'origin' | 'owner'>,
  identity = identityOf(row),
): string => `${row.owner}\n${identity}`;

const POSTGRES_SEQUENCE = sql`pg_get_serial_sequence('todos', 'id')::regclass`;

/** An id is never given twice, not even that of a repeat which an undo has removed. */
async function lastUsedId(db: Db, { kind }: Store): Promise<number> {
  const query =
    kind === 'postgres'
      ? sql<{ id: number | null }>`select pg_sequence_last_value(${POSTGRES_SEQUENCE}) as id`
      : sql<{ id: number | null }>`select seq as id from sqlite_sequence where name = 'todos'`;
  return (await query.execute(db)).rows[0]?.id ?? 0;
}

/** A new sub-task of a todo that is here already can close a cycle through the list's own links. */
async function refuseCycle(db: Db, rows: TodoRow[]): Promise<void> {
  const links = rows.flatMap(linksOf);
  if (links.length === 0) return;
  const present = await db.selectFrom('todo_links').selectAll().execute();
  const cycle = findCycle(
    links.concat(present),
    rows.map(({ id }) => id),
  );
  if (!cycle) return;
  const titled = [...(await db.selectFrom('todos').select(['id', 'title']).execute()), ...rows];
  const nameOf = (id: number): string => `"${titled.find((row) => row.id === id)!.title}"`;
  throw new AppError(
    'conflict',
    `Nothing was imported, as it has a cycle: ${describeCycle(cycle, nameOf)}.`,
    {
      hint: 'Remove one of these links, then import again.',
    },
  );
}

/** Through such a link, one owner's replies would tell of another's todos. */
function refuseMixedLinks(todos: Incoming[]): void {
  const rows = new Map(todos.map(({ row }) => [row.id, row]));
  for (const { row } of todos) {
    for (const link of [row.parent_id, row.next_id, ...blockersOf(row)]) {
      const other = link === null ? undefined : rows.get(link);
      if (!other || other.owner === row.owner) continue;
      throw new AppError(
        'conflict',
        `Nothing was imported: todo ${row.id} of ${row.owner} is linked to todo ${other.id} of ${other.owner}.`,
        {
          hint: 'A link joins only todos of one owner. Remove it or give both the same owner, then import again.',
        },
      );
    }
  }
}

/** Works out what an import adds, and under which ids. It only reads. */
export async function planImport<Todo extends Incoming>(
  store: Store,
  { todos, hasOwnIds, outside, exportedAs }: Source<Todo>,
  db = store.db,
): Promise<Imported<Todo>> {
  refuseMixedLinks(todos);
  const present = await db
    .selectFrom('todos')
    .select(['id', 'owner', 'created_at', 'origin', 'shelf', 'description'])
    .execute();
  const known = new Map(present.map((row) => [ownedIdentityOf(row), row.id]));
  if (exportedAs)
    for (const row of present) known.set(ownedIdentityOf(row, exportedAs(identityOf(row))), row.id);
  const distinct = (key: (row: TodoRow) => unknown): number => new Set(todos.map(({ row }) => key(row))).size;
  const keptIds = hasOwnIds && present.length === 0 && distinct(({ id }) => id) === distinct(ownedIdentityOf);

  let lastId = await lastUsedId(db, store);
  const idHere = new Map<number, number>();
  const fresh = new Map<string, { todo: Todo; id: number }>();
  for (const todo of todos) {
    const identity = ownedIdentityOf(todo.row);
    const earlier =
      known.get(identity) ?? known.get(ownedIdentityOf(todo.row, todo.alias)) ?? fresh.get(identity)?.id;
    const id = earlier ?? (keptIds ? todo.row.id : ++lastId);
    idHere.set(todo.row.id, id);
    if (earlier === undefined) fresh.set(identity, { todo, id });
  }

  const added = [...fresh.values()].map(({ todo, id }) => {
    let hasLostLink = false;
    const follow = (link: number | null): number | null => {
      if (link === null) return null;
      const identity = outside?.get(link);
      const here =
        idHere.get(link) ??
        (identity === undefined ? undefined : known.get(ownedIdentityOf(todo.row, identity)));
      hasLostLink ||= here === undefined;
      return here ?? null;
    };
    const row = {
      ...todo.row,
      ...columnsOf({ blocked_by: [...new Set(blockersOf(todo.row).flatMap((link) => follow(link) ?? []))] }),
      id,
      origin: keptIds ? todo.row.origin : identityOf(todo.row),
      parent_id: follow(todo.row.parent_id),
      next_id: follow(todo.row.next_id),
    };
    return { todo, row, hasLostLink };
  });
  await refuseCycle(
    db,
    added.map(({ row }) => row),
  );
  const stored = new Map(present.map((row) => [row.id, row]));
  const differing = todos.filter(({ row }) => {
    const here = stored.get(idHere.get(row.id)!);
    return here && (here.shelf !== row.shelf || !(here.description ?? '').includes(row.description ?? ''));
  });
  return { added, differing, keptIds };
}

/** Spares these rows a second write, which would touch every index. `index` finds all others that wait. */
function markWaiting(rows: TodoRow[]): void {
  const active = new Set(rows.flatMap(({ id, shelf }) => (shelf === 'active' ? id : [])));
  const waiting = new Set(
    rows.flatMap(linksOf).flatMap((link) => (active.has(link.awaited_id) ? link.waiter_id : [])),
  );
  for (const row of rows) row.is_waiting = Number(waiting.has(row.id));
}

/**
 * `reindex`, with the links apart. Until PostgreSQL has statistics on them, it reads them all for each batch
 * of waiting todos, which is quadratic. The first pages after an import need the statistics too.
 */
async function index(trx: Db, { kind }: Store, rows: TodoRow[]): Promise<void> {
  await reindex(
    trx,
    rows.map((row) => ({ after: { ...row, parent_id: null, blocked_by: null } })),
  );
  const waiters = await relink(
    trx,
    rows.map((after) => ({ after })),
  );
  if (kind === 'postgres') await sql`analyze todos, todo_tags, todo_links`.execute(trx);
  await refreshWaiting(trx, waiters);
}

export const interruptedImport = (): AppError =>
  new AppError('conflict', 'Nothing was imported: it was interrupted.', { hint: 'Import again.' });

/** Adds all the todos that the list lacks, or none. */
export function importRows<Todo extends Incoming>(
  store: Store,
  source: Source<Todo>,
  signal: AbortSignal,
): Promise<Imported<Todo>> {
  return store.write(async (trx) => {
    const plan = await planImport(store, source, trx);
    const rows = plan.added.map(({ row }) => row);
    if (rows.length === 0) return plan;
    markWaiting(rows);
    for (const batch of batchesOf(rows)) {
      if (signal.aborted) throw interruptedImport();
      await trx.insertInto('todos').values(batch).execute();
    }
    await index(trx, store, rows);
    if (store.kind === 'postgres') {
      const highest = sql`greatest(max(id), pg_sequence_last_value(${POSTGRES_SEQUENCE}))`;
      await sql`select setval(${POSTGRES_SEQUENCE}, ${highest}) from todos`.execute(trx);
    }
    return plan;
  });
}
