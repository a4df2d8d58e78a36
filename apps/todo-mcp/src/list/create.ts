import type { Principal } from '@quarterdeck/auth';
import { AppError, isAppError } from '@quarterdeck/base';
import type { Calendar } from '../dates/calendar.js';
import { readDue } from '../dates/reading.js';
import { type Fields, toTodo } from '../store/rows.js';
import type { Store } from '../store/store.js';
import type { Draft, Todo } from '../todo.js';

async function fieldsOfDraft(draft: Draft, calendar: Calendar): Promise<Fields> {
  const {
    title,
    description = '',
    due_date,
    priority,
    tags = [],
    recurrence,
    parent_id,
    blocked_by = [],
  } = draft;
  const due = due_date ? await readDue(due_date, calendar) : null;
  const series = recurrence
    ? (await import('../repeats/series.js')).startSeries(recurrence, due, calendar)
    : { due, repeat: null };
  return {
    title,
    description,
    priority,
    tags,
    status: 'active',
    parent_id: parent_id || null,
    blocked_by,
    ...series,
  };
}

/** Does this for each draft in turn. Of several, a refusal names the one at fault. */
async function forEachDraft<T>(drafts: Draft[], work: (draft: Draft) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (const [index, draft] of drafts.entries()) {
    try {
      results.push(await work(draft));
    } catch (error) {
      if (!isAppError(error, 'invalid_input', 'not_found', 'conflict') || drafts.length === 1) throw error;
      throw new AppError(
        error.code,
        `None was added. todos.${index} ("${draft.title}"): ${error.message}`,
        error,
      );
    }
  }
  return results;
}

/** Adds all drafts or none. */
export async function createTodos(
  store: Store,
  caller: Principal,
  calendar: Calendar,
  drafts: Draft[],
): Promise<Todo[]> {
  // Before the transaction, since reading a recurrence can be slow and other writers would wait.
  const todos = await forEachDraft(drafts, (draft) => fieldsOfDraft(draft, calendar));
  const { result, row } = await store.edit(caller, async (edit) => {
    const owners = await forEachDraft(drafts, (draft) => edit.checkLinks(draft));
    const added = await edit.add(todos.map((fields, index) => ({ ...fields, owner: owners[index]! })));
    for (const todo of added) edit.remember(todo, { columns: null });
    return added;
  });
  return result.map(({ id }) => toTodo(row(id), calendar, caller));
}
