import { OPERATOR } from '@quarterdeck/auth';
import { isRecord } from '@quarterdeck/base';
import { ownedIdentityOf } from '../store/import.js';
import { newRow } from '../store/rows.js';
import type { TodoRow } from '../store/schema.js';
import { ExportedTodo, FORMAT, VERSION } from './json-format.js';
import { checked, parseOrRefuse } from './json-input.js';
import { type Arrival, type Contents, type Reading, refuseTooMany, unreadable } from './reading.js';

function todosIn(text: string): unknown[] {
  const file = parseOrRefuse(text, 'the file');
  const { format, version, todos } = isRecord(file) ? file : {};
  if (format === FORMAT && typeof version === 'number' && version > VERSION)
    throw unreadable(
      `the export has version ${version}, and this todo-mcp reads version ${VERSION}`,
      'Update Quarterdeck, then import again.',
    );
  if (format === FORMAT && version === VERSION && Array.isArray(todos)) return todos;
  throw unreadable(
    `the file lacks the "format": "${FORMAT}", "version": ${VERSION} or "todos" of an export`,
    'Write it with todo-mcp export.',
  );
}

function rowOf(todo: ExportedTodo, { dates }: Reading): TodoRow {
  const { id, owner = OPERATOR, created_at, updated_at, next_id, origin } = todo;
  const fields = {
    ...todo,
    description: todo.description ?? '',
    due: todo.due_date === null ? null : dates.iso(todo.due_date)!,
    tags: todo.tags ?? [],
  };
  const shelf = todo.deleted ? 'deleted' : todo.status;
  const completed_at = todo.completed_at ?? '';
  return { ...newRow(fields, { owner, created_at, updated_at, completed_at, next_id, origin, shelf }), id };
}

/** Reads our own export. */
export function readExport(text: string, reading: Reading): Contents {
  const given = todosIn(text);
  refuseTooMany(given.length);
  const seen = new Set<number | string>();
  const todos = given.flatMap((value, index): Arrival[] => {
    const fields = isRecord(value) ? value : {};
    const place = typeof fields.id === 'number' ? `todo ${fields.id}` : `entry ${index + 1}`;
    const todo = checked(ExportedTodo, value, place, reading);
    if (!todo) return [];
    const row = rowOf(todo, reading);
    if (seen.has(row.id) || seen.has(ownedIdentityOf(row)))
      reading.reject(place, 'an earlier todo has the same id or origin. Change or remove one of them.');
    seen.add(row.id).add(ownedIdentityOf(row));
    const hasUnknown = Object.keys(fields).some((name) => !Object.hasOwn(ExportedTodo.shape, name));
    return [{ row, place, losses: hasUnknown ? ['Unknown field, dropped'] : [] }];
  });
  return { todos, hasOwnIds: true };
}
