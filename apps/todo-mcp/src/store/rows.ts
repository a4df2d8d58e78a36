import { type Calendar, type Due, isDate } from '../calendar.js';
import { PRIORITIES, type Todo } from '../todo.js';
import { fold } from './fold.js';
import type { TodoRow } from './schema.js';

/** What a user can set. An empty description or list of tags clears it, as a null date does. */
export interface Fields {
  title: string;
  description: string;
  due: Due | null;
  priority: Todo['priority'];
  tags: string[];
  status: Todo['status'];
}

export type NewRow = Omit<TodoRow, 'id'> & { id?: number };

const NEVER = Number.MAX_SAFE_INTEGER;

export const priorityOrder = (priority: Todo['priority']): number =>
  PRIORITIES.length - PRIORITIES.indexOf(priority);

export const tagsOf = ({ tags }: Pick<TodoRow, 'tags'>): string[] => JSON.parse(tags ?? '[]') as string[];

/** The columns of the fields that are given, with those derived from them. */
export function columnsOf({
  title,
  description,
  due,
  priority,
  tags,
  status,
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
  };
}

export function newRow(
  fields: Fields,
  more: Pick<NewRow, 'id' | 'created_at' | 'updated_at' | 'origin'>,
): NewRow {
  return { ...columnsOf(fields), ...more } as NewRow;
}

export function toTodo(row: TodoRow, calendar: Calendar): Todo {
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
  };
}
