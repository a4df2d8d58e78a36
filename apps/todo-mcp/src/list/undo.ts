import { AppError } from '@quarterdeck/base';
import type { Edit } from '../store/edit.js';
import { todosOf } from '../store/finder.js';
import { isEmpty, KEPT_PER_OWNER, KEPT_PER_TODO, takeLastChange } from '../store/history.js';
import { blockersOf, columnsOf } from '../store/rows.js';
import type { TodoRow } from '../store/schema.js';
import type { Step } from './change.js';

/** The field that each column holds, for the columns that a user would know. */
const FIELDS: Partial<Record<keyof TodoRow, string>> = {
  title: 'title',
  description: 'description',
  due_date: 'due date',
  priority: 'priority',
  tags: 'tags',
  status: 'status',
  repeat: 'recurrence',
  parent_id: 'parent',
  blocked_by: 'blockers',
};

async function nothingToUndo({ trx }: Edit, { id, owner }: TodoRow): Promise<AppError> {
  const earlier = await todosOf(trx, owner).select('id').where('next_id', '=', id).executeTakeFirst();
  return new AppError('conflict', `Todo ${id} has no change to undo. Nothing was changed.`, {
    hint: earlier
      ? `Completing todo ${earlier.id} made it. Call undo_todo_change for '${earlier.id}' to take that back.`
      : `Change it with update_todo. The last ${KEPT_PER_TODO} changes of a todo are kept, and ${KEPT_PER_OWNER} in all. An import is not among them.`,
  });
}

/** Removes the repeat that a completion made. One that somebody has worked on since is not ours to remove. */
async function removeNext(edit: Edit, id: number, made: TodoRow): Promise<string> {
  const next = (await edit.get([made.id]))[0]!;
  if (next.shelf === 'deleted' && next.next_id === null)
    return `Its next repeat, todo ${next.id}, stays deleted.`;
  const isEdited = (Object.keys(FIELDS) as (keyof TodoRow)[]).some((column) => next[column] !== made[column]);
  const link = await edit.trx
    .selectFrom('todo_links')
    .select(['waiter_id', 'awaited_id'])
    .where((eb) =>
      eb.or([
        eb.and({ kind: 'blocker', awaited_id: next.id }),
        eb.and({ kind: 'subtask', waiter_id: next.id }),
      ]),
    )
    .executeTakeFirst();
  if (isEdited || link) {
    const since = link
      ? `todo ${link.waiter_id === next.id ? link.awaited_id : link.waiter_id} has been linked to`
      : 'has been changed';
    throw new AppError(
      'conflict',
      `Completing todo ${id} made todo ${next.id}, which ${since} since. Nothing was changed.`,
      {
        hint: `Undo that first. To keep both todos, set the status of todo ${id} to active.`,
      },
    );
  }
  await edit.remove(next);
  return `That removes its next repeat, todo ${next.id}.`;
}

/** An old link may name a repeat that an undo has removed since. */
async function withoutLostLinks({ trx }: Edit, columns: Partial<TodoRow>): Promise<Partial<TodoRow>> {
  const { parent_id, blocked_by = null } = columns;
  const blockers = blockersOf({ blocked_by });
  const ids = parent_id ? [parent_id, ...blockers] : blockers;
  if (ids.length === 0) return columns;
  const found = (await trx.selectFrom('todos').select('id').where('id', 'in', ids).execute()).map(
    ({ id }) => id,
  );
  return {
    ...columns,
    ...(blocked_by && columnsOf({ blocked_by: blockers.filter((id) => found.includes(id)) })),
    ...(parent_id && !found.includes(parent_id) && { parent_id: null }),
  };
}

function nameOfChange(row: TodoRow, columns: Partial<TodoRow> | null): string {
  if (!columns) return 'adding';
  if (row.shelf === 'deleted') return 'deleting';
  if (columns.shelf === 'deleted') return 'restoring';
  if (columns.completed_at === '') return 'completing';
  const fields = (Object.keys(columns) as (keyof TodoRow)[]).flatMap((column) => FIELDS[column] ?? []);
  return `the change to the ${fields.join(', ') || 'due date'} of`;
}

/** Takes back the last change of each todo. A todo whose adding is undone is deleted, and so can be restored. */
export async function undoChanges(edit: Edit, ids: number[], updatedAt?: string): Promise<Step[]> {
  const steps: Step[] = [];
  for (const row of await edit.get(ids)) {
    if (updatedAt && updatedAt !== row.updated_at) {
      throw new AppError('conflict', `Todo ${row.id} has had a later change, so nothing was undone.`, {
        hint: 'Look at it as it is now.',
      });
    }
    const undo = await takeLastChange(edit.trx, row.id);
    if (!undo) throw await nothingToUndo(edit, row);
    if (isEmpty(undo)) {
      steps.push({ id: row.id });
      continue;
    }
    const { columns, made } = undo;
    if (made && ids.includes(made.id)) {
      throw new AppError(
        'conflict',
        `Todo ${made.id} is the next repeat of todo ${row.id}. Nothing was changed.`,
        {
          hint: `Undo todo ${made.id} by itself first.`,
        },
      );
    }
    const note = made ? await removeNext(edit, row.id, made) : columns ? undefined : 'That deletes it.';
    await edit.save(row, columns ? await withoutLostLinks(edit, columns) : { shelf: 'deleted' });
    steps.push({ id: row.id, verb: nameOfChange(row, columns), note });
  }
  return steps;
}
