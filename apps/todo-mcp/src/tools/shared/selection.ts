import { AppError } from '@quarterdeck/base';
import * as z from 'zod';
import { Id } from '../../todo.js';

export const Selection = z.object({ id: Id.optional(), ids: z.array(Id).min(1).max(100).optional() });

export function selectedIds({ id, ids = [] }: z.output<typeof Selection>): number[] {
  if (id !== undefined || ids.length > 0) return [...new Set(id === undefined ? ids : [id, ...ids])];
  throw new AppError('invalid_input', 'Give id, or ids for several.', {
    hint: 'list_todos and search_todos give the ids.',
  });
}
