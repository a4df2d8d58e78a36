import { AppError, clip, countOf, MAX_VALUE_DEPTH, parseJson } from '@quarterdeck/base';
import { readForeignTable } from '@quarterdeck/database';
import * as z from 'zod';
import { type Calendar, instantOf } from './dates/calendar.js';
import { importRows } from './store/import.js';
import { newRow, type NewRow } from './store/rows.js';
import type { Store } from './store/store.js';
import { Description, Id, Priority, Status, Tags, Title } from './todo.js';

const MAX_PROBLEMS = 10;

/** SQLAlchemy stores an enum's name, which is in capitals. */
const word = z.string().trim().toLowerCase();
/** The table's times are meant as UTC. */
const Time = z
  .string()
  .transform((text) => instantOf(text, 'UTC'))
  .pipe(z.number('is no time'))
  .transform((ms) => new Date(ms).toISOString());

const OldTodo = z.object({
  id: Id,
  title: Title,
  description: Description.nullish(),
  due_date: z.union([z.iso.date(), Time], 'is no time').nullish(),
  priority: word.pipe(Priority).nullish(),
  tags: z.preprocess(
    (tags) =>
      typeof tags === 'string' ? (parseJson(tags, MAX_VALUE_DEPTH) ?? (tags === 'null' ? null : tags)) : tags,
    Tags.nullish(),
  ),
  status: word.pipe(Status).nullish(),
  created_at: Time,
  updated_at: Time,
});

/** Copies every row or none, and says what it did. */
export async function importTodos(url: string, store: Store, calendar: Calendar): Promise<string> {
  const rows: NewRow[] = [];
  const problems: string[] = [];
  for (const old of await readForeignTable(url, 'todos')) {
    const { data, error } = OldTodo.safeParse(old);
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
      due: due_date ? calendar.parseIso(due_date)! : null,
      priority: priority ?? 'medium',
      tags: tags ?? [],
      status: status ?? 'active',
      repeat: null,
      parent_id: null,
      blocked_by: [],
    };
    const row = newRow(fields, { id, created_at, updated_at, origin: `${id} ${created_at}` });
    // A table of our own also holds the deleted todos, under the status that they would come back to.
    rows.push(old.shelf === 'deleted' ? { ...row, shelf: 'deleted' } : row);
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
  const { added, keptIds } = await importRows(
    store,
    rows.sort((a, b) => a.id! - b.id!),
  );
  const skipped = rows.length - added;
  return `Imported ${countOf(added, 'todo')}${added > 0 && !keptIds ? ', under new ids' : ''}.${skipped > 0 ? ` Skipped ${skipped} imported earlier.` : ''}`;
}
