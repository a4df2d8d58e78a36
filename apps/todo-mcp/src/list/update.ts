import { AppError, type Redactor } from '@quarterdeck/base';
import type { Calendar, Due } from '../dates/calendar.js';
import { readDue } from '../dates/reading.js';
import { type Edit, refuseDeleted } from '../store/edit.js';
import { columnsOf, type Fields, fieldsOf, repeatOf, tagsOf } from '../store/rows.js';
import type { TodoRow } from '../store/schema.js';
import { MAX_TAGS } from '../todo.js';
import type { Step } from './change.js';
import { keepHiddenSecrets } from './hidden-secrets.js';

/** The arguments of `update_todo`. An empty text or list, and a parent of 0, clear their field. */
export interface Patch extends Partial<
  Pick<Fields, 'title' | 'description' | 'priority' | 'tags' | 'status' | 'blocked_by'>
> {
  due_date?: string;
  recurrence?: string;
  parent_id?: number;
  add_tags?: string[];
  remove_tags?: string[];
}

const loadSeries = (): Promise<typeof import('../repeats/series.js')> => import('../repeats/series.js');

function tagsAfter(
  { tags, add_tags = [], remove_tags = [] }: Patch,
  row: TodoRow,
  redactor: Redactor,
): string[] {
  const both = add_tags.find((tag) => remove_tags.includes(tag));
  if (both)
    throw new AppError('invalid_input', `The tag "${both}" is both added and removed.`, {
      hint: 'Leave it out of one list.',
    });
  const all = keepHiddenSecrets({ tags: [...(tags ?? tagsOf(row)), ...add_tags] }, row, redactor).tags!;
  const kept = all.filter((tag) => !remove_tags.includes(tag) && !remove_tags.includes(redactor.mask(tag)));
  if (kept.length <= MAX_TAGS) return kept;
  throw new AppError(
    'invalid_input',
    `Todo ${row.id} would have more than ${MAX_TAGS} tags. Nothing was changed.`,
    {
      hint: 'Pass remove_tags to drop some.',
    },
  );
}

/** A new due date moves the series. Saving the same date or rule again does not, or the 31st would be lost. */
async function scheduleAfter(
  { recurrence }: Patch,
  given: Due | null | undefined,
  row: TodoRow,
  calendar: Calendar,
): Promise<Partial<Pick<Fields, 'due' | 'repeat'>>> {
  const repeat = repeatOf(row);
  if (recurrence === '') return { due: given, repeat: null };
  const { due } = fieldsOf(row);
  const isMoved = given !== undefined && given?.text !== due?.text;
  if (recurrence && recurrence !== repeat?.text) {
    const { changeSeries, startSeries } = await loadSeries();
    if (repeat && !isMoved) return changeSeries({ repeat, due }, recurrence, calendar);
    return startSeries(recurrence, isMoved ? given : due, calendar);
  }
  if (!isMoved) return {};
  if (!repeat || !given) return { due: given };
  return { due: given, repeat: (await loadSeries()).moveSeries({ repeat, due }, given, calendar) };
}

/** The repeat that an earlier completion made, unless it was deleted before its own completion. */
async function earlierNext(edit: Edit, { next_id }: TodoRow): Promise<TodoRow | undefined> {
  if (next_id === null) return undefined;
  return (await edit.get([next_id])).find((next) => next.shelf !== 'deleted' || next.next_id !== null);
}

/** Adds the repeat that follows a todo which is being completed, unless an earlier completion did. */
async function addNext(
  edit: Edit,
  row: TodoRow,
  calendar: Calendar,
): Promise<{ made?: TodoRow; note?: string }> {
  const fields = fieldsOf(row);
  if (!fields.repeat) return {};
  if (await earlierNext(edit, row))
    return { note: `Its next repeat was made earlier, as todo ${row.next_id}.` };
  const next = (await loadSeries()).nextInSeries({ repeat: fields.repeat, due: fields.due }, calendar);
  if (!next) return { note: 'It was the last of its series.' };
  const [made] = await edit.add([{ ...fields, ...next, status: 'active', blocked_by: [], owner: row.owner }]);
  return { made };
}

export async function updateTodos(
  edit: Edit,
  ids: number[],
  patch: Patch,
  calendar: Calendar,
  redactor: Redactor,
): Promise<Step[]> {
  const { title, description, priority, status, blocked_by, due_date, parent_id } = patch;
  const due = due_date ? await readDue(due_date, calendar) : due_date === '' ? null : undefined;
  const steps: Step[] = [];
  for (const row of await edit.get(ids)) {
    refuseDeleted(row);
    const fields: Partial<Fields> = {
      ...keepHiddenSecrets({ title, description, priority, status, blocked_by }, row, redactor),
      ...(await scheduleAfter(patch, due, row, calendar)),
      tags: tagsAfter(patch, row, redactor),
      parent_id: parent_id === 0 ? null : parent_id,
    };
    await edit.checkLinks(fields, row);
    const columns = columnsOf(fields);
    // A todo that was archived after its completion has been completed already.
    const isCompleted = status === 'completed' && row.status !== status && !row.completed_at;
    if (isCompleted || status === 'active') columns.completed_at = isCompleted ? edit.now : '';
    const { made, note } = isCompleted ? await addNext(edit, { ...row, ...columns }, calendar) : {};
    const old = await edit.save(row, made ? { ...columns, next_id: made.id } : columns);
    edit.remember(row, { columns: old, made });

    const isReopened = status === 'active' && row.status !== status && (await earlierNext(edit, row));
    const needsNoChange = Object.keys(old).length === 0;
    steps.push({
      id: row.id,
      verb: isCompleted ? 'Completed' : needsNoChange ? undefined : 'Updated',
      nextId: made?.id,
      note: isReopened ? `Its next repeat, todo ${row.next_id}, stays as it is.` : note,
    });
  }
  return steps;
}
