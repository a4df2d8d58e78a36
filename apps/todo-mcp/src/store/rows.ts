import type { Principal } from '@quarterdeck/auth';
import { type Calendar, type Due, isDate } from '../dates/calendar.js';
import type { Repeat } from '../repeats/repeat.js';
import { PRIORITIES, type Todo } from '../todo.js';
import { fold } from './fold.js';
import type { TodoRow } from './schema.js';

/** What a user can set. An empty description or list clears it, as null does the others. */
export interface Fields {
  title: string;
  description: string;
  due: Due | null;
  priority: Todo['priority'];
  tags: string[];
  status: Todo['status'];
  repeat: Repeat | null;
  parent_id: number | null;
  blocked_by: number[];
}

export type NewRow = Omit<TodoRow, 'id'> & { id?: number };

/** A row with what it still waits for. */
export type FullRow = TodoRow & Pick<Todo, 'open_blockers' | 'open_subtasks'>;

/** A row before and after a write. A new one has no `before`, and a removed one no `after`. */
export interface RowChange {
  before?: TodoRow;
  after?: TodoRow;
}

const NEVER = Number.MAX_SAFE_INTEGER;

export const priorityOrder = (priority: Todo['priority']): number =>
  PRIORITIES.length - PRIORITIES.indexOf(priority);

export const tagsOf = ({ tags }: Pick<TodoRow, 'tags'>): string[] => JSON.parse(tags ?? '[]') as string[];

export const blockersOf = ({ blocked_by }: Pick<TodoRow, 'blocked_by'>): number[] =>
  JSON.parse(blocked_by ?? '[]') as number[];

export const repeatOf = ({ repeat }: Pick<TodoRow, 'repeat'>): Repeat | null =>
  JSON.parse(repeat ?? 'null') as Repeat | null;

export const fieldsOf = (row: TodoRow): Fields => ({
  title: row.title,
  description: row.description ?? '',
  due: row.due_date === null ? null : { text: row.due_date, order: row.due_order },
  priority: row.priority,
  tags: tagsOf(row),
  status: row.status,
  repeat: repeatOf(row),
  parent_id: row.parent_id,
  blocked_by: blockersOf(row),
});

/** The columns of the fields that are given, with those derived from them. */
export function columnsOf({
  title,
  description,
  due,
  priority,
  tags,
  status,
  repeat,
  parent_id,
  blocked_by,
}: Partial<Fields>): Partial<TodoRow> {
  return {
    ...(title !== undefined && { title, title_key: fold(title) }),
    ...(description !== undefined && {
      description: description || null,
      description_key: fold(description),
    }),
    ...(due !== undefined && { due_date: due?.text ?? null, due_order: due?.order ?? NEVER }),
    ...(priority && { priority, priority_order: priorityOrder(priority) }),
    ...(tags && { tags: tags.length > 0 ? JSON.stringify(tags) : null }),
    ...(status && { status, shelf: status }),
    ...(repeat !== undefined && { repeat: repeat && JSON.stringify(repeat) }),
    ...(parent_id !== undefined && { parent_id }),
    ...(blocked_by && { blocked_by: blocked_by.length > 0 ? JSON.stringify(blocked_by) : null }),
  };
}

export function newRow(
  fields: Fields,
  more: Pick<NewRow, 'owner' | 'created_at' | 'updated_at'> & Partial<NewRow>,
): NewRow {
  return {
    ...columnsOf(fields),
    origin: null,
    completed_at: '',
    next_id: null,
    is_waiting: 0,
    ...more,
  } as NewRow;
}

/** It names the owner only if that is not the caller, so a person alone never sees one. */
export function toTodo(row: FullRow, calendar: Calendar, caller: Principal): Todo {
  const { id, title, description, due_date, priority, status, created_at, updated_at } = row;
  return {
    id,
    title,
    description,
    due_date,
    due_local: due_date && !isDate(due_date) ? calendar.wallClock(due_date) : undefined,
    overdue: row.shelf === 'active' && due_date !== null && calendar.isPast(due_date),
    priority,
    tags: row.tags === null ? null : tagsOf(row),
    status,
    created_at,
    updated_at,
    completed_at: row.completed_at || null,
    recurrence: repeatOf(row)?.text ?? null,
    parent_id: row.parent_id,
    blocked_by: blockersOf(row),
    open_blockers: row.open_blockers,
    open_subtasks: row.open_subtasks,
    owner: row.owner === caller.owner ? undefined : row.owner,
  };
}
