import { AppError, listSome } from '@quarterdeck/base';
import type { TodoRow } from '../store/schema.js';
import { Owner } from '../todo.js';
import { type Contents, unreadable } from './reading.js';

export const ownersOf = (rows: TodoRow[]): string[] => [...new Set(rows.map(({ owner }) => owner))];

export function checkOwner(owner: string | undefined): void {
  if (Owner.optional().safeParse(owner).success) return;
  throw new AppError('invalid_input', '--owner is blank, too long or holds a control character.', {
    hint: 'Name an owner as `quarterdeck token list` shows it, or `operator`.',
  });
}

/** Makes all of a source one owner's. A team's backup is refused, since that would show one person everyone's todos. */
export function giveTo(owner: string, { todos }: Contents): void {
  const owners = ownersOf(todos.map(({ row }) => row));
  if (owners.length > 1)
    throw unreadable(
      `--owner takes one person's todos, and these belong to ${listSome(owners, 5)}`,
      'Leave out --owner to keep their owners, or import what `todo-mcp export --owner NAME` writes.',
    );
  for (const { row } of todos) row.owner = owner;
}
