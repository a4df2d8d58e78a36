import { OPERATOR } from '@quarterdeck/auth';
import { AppError, clip, countOf, MAX_VALUE_DEPTH, parseJson } from '@quarterdeck/base';
import { readForeignTable } from '@quarterdeck/database';
import * as z from 'zod';
import { instantOf } from '../dates/calendar.js';
import { newRow } from '../store/rows.js';
import { Blockers, Description, Id, Owner, Priority, Status, Tags, Title } from '../todo.js';
import { CheckedRepeat } from './json-format.js';
import { type Arrival, type Contents, MAX_PROBLEMS, type Reading } from './reading.js';

/** SQLAlchemy stores an enum's name, which is in capitals. */
const word = z.string().trim().toLowerCase();
/** The table's times are meant as UTC. */
const Time = z
  .string()
  .transform((text) => instantOf(text, 'UTC'))
  .pipe(z.number('is no time'))
  .transform((ms) => new Date(ms).toISOString());

const fromJson = (value: unknown): unknown =>
  typeof value === 'string'
    ? (parseJson(value, MAX_VALUE_DEPTH) ?? (value === 'null' ? null : value))
    : value;

const OldTodo = z.object({
  id: Id,
  title: Title,
  description: Description.nullish(),
  due_date: z.union([z.iso.date(), Time], 'is no time').nullish(),
  priority: word.pipe(Priority).nullish(),
  tags: z.preprocess(fromJson, Tags.nullish()),
  status: word.pipe(Status).nullish(),
  created_at: Time,
  updated_at: Time,
});

/** In another program's table, columns of these names could mean anything. */
const OwnTodo = OldTodo.extend({
  completed_at: z.union([z.literal(''), Time], 'is no time'),
  repeat: z.preprocess(fromJson, CheckedRepeat.nullable()),
  next_id: Id.nullable(),
  parent_id: Id.nullable(),
  blocked_by: z.preprocess(fromJson, Blockers.nullable()),
  owner: Owner.optional(),
});
type AnyTodo = z.output<typeof OldTodo> & Partial<z.output<typeof OwnTodo>>;

/** Reads the table `todos` of another database. */
export async function readTable(url: string, { dates }: Reading): Promise<Contents> {
  const todos: Arrival[] = [];
  const problems: string[] = [];
  for (const old of await readForeignTable(url, 'todos', 'quarterdeck_todo')) {
    const schema: z.ZodType<AnyTodo> = 'shelf' in old && 'is_waiting' in old ? OwnTodo : OldTodo;
    const { data, error } = schema.safeParse(old);
    if (error) {
      // A JSON column's value may be nested too deeply to print.
      const id =
        typeof old.id === 'object' && old.id !== null ? 'without a numeric id' : JSON.stringify(old.id);
      problems.push(
        `Row ${id}: ${clip(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '), 200)}`,
      );
      continue;
    }
    const { id, title, description, due_date, priority, tags, status, created_at, updated_at } = data;
    const fields = {
      title,
      description: description ?? '',
      due: due_date ? dates.iso(due_date)! : null,
      priority: priority ?? 'medium',
      tags: tags ?? [],
      status: status ?? 'active',
      repeat: data.repeat ?? null,
      parent_id: data.parent_id ?? null,
      blocked_by: data.blocked_by ?? [],
    };
    const alias = 'shelf' in old && typeof old.origin === 'string' ? old.origin : undefined;
    const row = newRow(fields, {
      owner: data.owner ?? OPERATOR,
      created_at,
      updated_at,
      completed_at: data.completed_at ?? '',
      next_id: data.next_id ?? null,
      // The origin of a todo from a file, such as its uuid in Taskwarrior, holds in every list.
      origin: alias && /^[a-z]+:/.test(alias) ? alias : `${id} ${created_at}`,
      // A table of our own also holds the deleted todos, under the status that they would come back to.
      ...(old.shelf === 'deleted' && { shelf: 'deleted' }),
    });
    todos.push({ row: { ...row, id }, alias, place: `row ${id}`, losses: [] });
  }
  if (problems.length > 0) {
    throw new AppError(
      'conflict',
      [
        `Nothing was imported: ${countOf(problems.length, 'row does', 'rows do')} not fit.`,
        ...problems.slice(0, MAX_PROBLEMS),
      ].join('\n'),
      {
        hint: 'Correct them in the old database, then import again.',
      },
    );
  }
  return { todos: todos.sort((a, b) => a.row.id - b.row.id), hasOwnIds: true };
}
