import { AppError, type Redactor } from '@quarterdeck/base';
import { fromRows, ok, type Outcome, ResultRow, resultRow } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { Id, Todo } from '../../todo.js';

export const Selection = z.object({ id: Id.optional(), ids: z.array(Id).min(1).max(100).optional() });

/** `todo` for one, and a row for each of several: a hundred whole todos would not fit a reply. */
export const Changed = z.object({
  todo: Todo.optional(),
  results: z.array(ResultRow.extend({ id: z.int() })).optional(),
});

export function selectedIds({ id, ids = [] }: z.output<typeof Selection>): number[] {
  if (id !== undefined || ids.length > 0) return [...new Set(id === undefined ? ids : [id, ...ids])];
  throw new AppError('invalid_input', 'Give id, or ids for several.', {
    hint: 'list_todos and search_todos give the ids.',
  });
}

export const labelOf = ({ id, title }: Todo, redactor: Redactor): string =>
  `${id} "${redactor.mask(title, { maxLength: 60 })}"`;

export function reportOn(
  { ids }: z.output<typeof Selection>,
  verb: string,
  done: { todo: Todo; message: string; changed?: boolean }[],
): Outcome<z.input<typeof Changed>> {
  if (!ids) return ok(done[0]!.message, { todo: done[0]!.todo });
  const results = done.map(({ todo: { id }, message }) => ({ ...resultRow(String(id), message), id }));
  const outcome = fromRows({ results }, { verb, noun: 'todo' });
  const count = done.filter(({ changed = true }) => changed).length;
  if (count === done.length || done.length === 1) return outcome;
  return { ...outcome, message: `${verb} ${count} of ${done.length} todos; the rest needed no change.` };
}
