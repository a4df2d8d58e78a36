import { type Principal, visibleOwner } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import type { DatabaseKind } from '@quarterdeck/database';
import {
  type Expression,
  type ExpressionBuilder,
  expressionBuilder,
  type SelectQueryBuilder,
  sql,
  type SqlBool,
} from 'kysely';
import { ALL_TIME, type Period } from '../dates/calendar.js';
import type { Todo } from '../todo.js';
import { EVERYONE } from './counts.js';
import { fold } from './fold.js';
import { withOpenLinks } from './links.js';
import { type FullRow, priorityOrder } from './rows.js';
import type { Db, Schema, TodoRow } from './schema.js';

export interface Query {
  /** Whose todos; undefined for everyone's. */
  owner: string | undefined;
  status: TodoRow['shelf'] | 'all';
  priority?: Todo['priority'];
  tags?: string[];
  /** All must hold. */
  due: Period[];
  completed?: Period;
  /** Whether nothing active blocks it or is its sub-task. */
  ready?: boolean;
  ids?: number[];
  parent_id?: number;
  keyword?: string;
  sort: keyof typeof ORDERS;
  reverse: boolean;
  limit: number;
  offset: number;
}

/** Each order follows an index, and ends in the id, so that pages neither overlap nor skip. */
const ORDERS = {
  due_date: { columns: ['due_order', 'id'], descending: false },
  priority: { columns: ['priority_order', 'due_order', 'id'], descending: false },
  created_at: { columns: ['created_at', 'id'], descending: true },
  updated_at: { columns: ['updated_at', 'id'], descending: true },
  completed_at: { columns: ['completed_at', 'id'], descending: true },
  title: { columns: ['title_key', 'id'], descending: false },
} as const;

/** A date was ordered in the zone of whoever set it, which differs from any other by less than this. */
const ZONE_SLACK_MS = 3 * 86_400_000;

type Builder = ExpressionBuilder<Schema, 'todos'>;

/** One owner's todos, or everyone's. */
export function todosOf(db: Db, owner: Query['owner']): SelectQueryBuilder<Schema, 'todos', object> {
  const all = db.selectFrom('todos');
  return owner === undefined ? all : all.where('owner', '=', owner);
}

function isDueIn(eb: Builder, { firstDay, lastDay, from, until }: Period): Expression<SqlBool> {
  const isDate = eb(eb.fn<number>('length', ['due_date']), '=', 10);
  return eb.and([
    eb.between('due_order', from - ZONE_SLACK_MS, until + ZONE_SLACK_MS),
    eb.or([
      eb.and([isDate, eb.between('due_date', firstDay, lastDay)]),
      eb.and([eb.not(isDate), eb.between('due_order', from, until - 1)]),
    ]),
  ]);
}

const isoOf = (ms: number): string => new Date(Math.min(ms, ALL_TIME.until)).toISOString();

/** The filters for which the matches must be counted one by one. */
function narrowFilters(eb: Builder, query: Query, kind: DatabaseKind): Expression<SqlBool>[] {
  const { owner, tags = [], due, completed, ids, parent_id, keyword } = query;
  const tagged = eb
    .selectFrom('todo_tags')
    .select('todo_id')
    .$if(owner !== undefined, (all) => all.where('todo_tags.owner', '=', owner!));
  const filters = [
    ...tags.map((tag) => eb('id', 'in', tagged.where('tag', '=', tag))),
    ...due.map((period) => isDueIn(eb, period)),
  ];
  if (completed) {
    // Naming the shelves lets the index be used for the status `all` too.
    filters.push(eb('shelf', 'in', ['completed', 'archived', 'deleted']));
    filters.push(eb.between('completed_at', isoOf(completed.from), isoOf(completed.until - 1)));
  }
  if (ids) filters.push(eb('id', 'in', ids));
  if (parent_id) {
    const subtasks = eb.selectFrom('todo_links').select('awaited_id').where('kind', '=', 'subtask');
    filters.push(eb('id', 'in', subtasks.where('waiter_id', '=', parent_id)));
  }
  if (keyword) {
    // Unlike LIKE, these functions know no wildcards.
    const position = sql.raw(kind === 'sqlite' ? 'instr' : 'strpos');
    const key = fold(keyword);
    filters.push(sql`(${position}(title_key, ${key}) > 0 or ${position}(description_key, ${key}) > 0)`);
  }
  return filters;
}

export async function findTodos(
  db: Db,
  kind: DatabaseKind,
  query: Query,
): Promise<{ rows: FullRow[]; total: number }> {
  const { owner, status, priority, ready } = query;
  const hasStatus =
    status === 'all' ? (['shelf', '!=', 'deleted'] as const) : (['shelf', '=', status] as const);
  const narrow = narrowFilters(expressionBuilder<Schema, 'todos'>(), query, kind);
  const matching = todosOf(db, owner)
    .where(hasStatus[0], hasStatus[1], hasStatus[2])
    .$if(priority !== undefined, (todos) => todos.where('priority_order', '=', priorityOrder(priority!)))
    .$if(ready !== undefined, (todos) => todos.where('is_waiting', '=', Number(!ready)))
    .where((eb) => eb.and(narrow));

  const { columns, descending } = ORDERS[query.sort];
  let page = matching.selectAll().limit(query.limit).offset(query.offset);
  for (const column of columns) page = page.orderBy(column, descending === query.reverse ? 'asc' : 'desc');
  const counted = ready === undefined ? sql`count` : ready ? sql`count - waiting` : sql`waiting`;
  const count =
    narrow.length > 0
      ? matching.select((eb) => eb.fn.countAll<number>().as('total'))
      : db
          .selectFrom('todo_counts')
          .where('owner', '=', owner ?? EVERYONE)
          .where(hasStatus[0], hasStatus[1], hasStatus[2])
          .$if(priority !== undefined, (counts) => counts.where('priority', '=', priority!))
          .select((eb) => eb.fn.sum<number | null>(counted).as('total'));
  const [rows, { total }] = await Promise.all([page.execute(), count.executeTakeFirstOrThrow()]);
  return { rows: await withOpenLinks(db, rows), total: total ?? 0 };
}

const DUE_COLUMNS = ['id', 'owner', 'title', 'priority', 'is_waiting', 'due_date'] as const;

/** Every active todo that is due in the period, in one query on the index of due dates. */
export function findDue(
  db: Db,
  owner: Query['owner'],
  period: Period,
): Promise<Pick<TodoRow, (typeof DUE_COLUMNS)[number]>[]> {
  return todosOf(db, owner)
    .select(DUE_COLUMNS)
    .where('shelf', '=', 'active')
    .where((eb) => isDueIn(eb, period))
    .execute();
}

/** How many completed todos have no time of completion, and may have been completed in this period. */
export async function countUntimed(db: Db, owner: Query['owner'], { from, until }: Period): Promise<number> {
  const { count } = await todosOf(db, owner)
    .select((eb) => eb.fn.countAll<number>().as('count'))
    .where('shelf', '=', 'completed')
    .where('completed_at', '=', '')
    .where('updated_at', '>=', isoOf(from))
    .where('created_at', '<', isoOf(until))
    .executeTakeFirstOrThrow();
  return count;
}

/** The todos with these ids, in the order of their ids. An unknown one is refused, and another's in the same words. */
export async function selectTodos(db: Db, caller: Principal, ids: number[]): Promise<TodoRow[]> {
  const owner = visibleOwner(caller);
  const found = await db.selectFrom('todos').selectAll().where('id', 'in', ids).orderBy('id').execute();
  // Not in the statement, where SQLite would rather read all of the owner's todos than look up many ids.
  const rows = found.filter((row) => owner === undefined || row.owner === owner);
  const missing = ids.filter((id) => !rows.some((row) => row.id === id));
  if (missing.length === 0) return rows;
  throw new AppError('not_found', `No todo has the id ${missing.join(', ')}. Nothing was changed.`, {
    hint: 'list_todos and search_todos give the ids.',
  });
}
