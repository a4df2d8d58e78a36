import type { Database } from '@quarterdeck/database';
import { type Expression, type ExpressionBuilder, sql, type SqlBool } from 'kysely';
import type { DueRange } from '../calendar.js';
import type { Todo } from '../todo.js';
import { fold } from './fold.js';
import { priorityOrder } from './rows.js';
import type { Schema, TodoRow } from './schema.js';

export interface Query {
  status: TodoRow['shelf'] | 'all';
  priority?: Todo['priority'];
  tags?: string[];
  due?: DueRange;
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
  title: { columns: ['title_key', 'id'], descending: false },
} as const;

/** A date was ordered in the zone of whoever set it, which differs from any other by less than this. */
const ZONE_SLACK_MS = 3 * 86_400_000;

type Builder = ExpressionBuilder<Schema, 'todos'>;

function isDueIn(eb: Builder, { firstDay, lastDay, from, until }: DueRange): Expression<SqlBool> {
  const isDate = eb(eb.fn<number>('length', ['due_date']), '=', 10);
  return eb.and([
    eb.between('due_order', from - ZONE_SLACK_MS, until + ZONE_SLACK_MS),
    eb.or([
      eb.and([isDate, eb.between('due_date', firstDay, lastDay)]),
      eb.and([eb.not(isDate), eb.between('due_order', from, until - 1)]),
    ]),
  ]);
}

export async function findTodos(
  { db, kind }: Database<Schema>,
  query: Query,
): Promise<{ rows: TodoRow[]; total: number }> {
  const { status, priority, tags = [], due, keyword } = query;
  const hasStatus =
    status === 'all' ? (['shelf', '!=', 'deleted'] as const) : (['shelf', '=', status] as const);
  // Unlike LIKE, these functions know no wildcards.
  const position = sql.raw(kind === 'sqlite' ? 'instr' : 'strpos');
  const matching = db
    .selectFrom('todos')
    .where(hasStatus[0], hasStatus[1], hasStatus[2])
    .where((eb) =>
      eb.and([
        ...(priority ? [eb('priority_order', '=', priorityOrder(priority))] : []),
        ...tags.map((tag) =>
          eb('id', 'in', eb.selectFrom('todo_tags').select('todo_id').where('tag', '=', tag)),
        ),
        ...(due ? [isDueIn(eb, due)] : []),
        ...(keyword
          ? [
              sql<SqlBool>`(${position}(title_key, ${fold(keyword)}) > 0 or ${position}(description_key, ${fold(keyword)}) > 0)`,
            ]
          : []),
      ]),
    );

  const { columns, descending } = ORDERS[query.sort];
  let page = matching.selectAll().limit(query.limit).offset(query.offset);
  for (const column of columns) page = page.orderBy(column, descending === query.reverse ? 'asc' : 'desc');
  const count =
    tags.length > 0 || due || keyword
      ? matching.select((eb) => eb.fn.countAll<number>().as('total'))
      : db
          .selectFrom('todo_counts')
          .where(hasStatus[0], hasStatus[1], hasStatus[2])
          .$if(priority !== undefined, (counts) => counts.where('priority', '=', priority!))
          .select((eb) => eb.fn.sum<number | null>('count').as('total'));
  const [rows, { total }] = await Promise.all([page.execute(), count.executeTakeFirstOrThrow()]);
  return { rows, total: total ?? 0 };
}
