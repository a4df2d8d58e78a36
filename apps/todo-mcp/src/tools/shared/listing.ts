import { countOf } from '@quarterdeck/base';
import { fitPage, ok, type Outcome, pageInput, pageOutput, type ToolContext } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import type { Services } from '../../services.js';
import { Priority, STATUSES, Tags, TimeZone, Todo } from '../../todo.js';

export const Filters = z.object({
  status: z.enum([...STATUSES, 'all', 'deleted']).default('active'),
  priority: Priority.optional(),
  tags: Tags.optional().describe('All must match.'),
  due_date_filter: z.string().trim().optional().describe('today, this_week, overdue or a date.'),
  sort: z.enum(['due_date', 'priority', 'created_at', 'updated_at', 'title']).default('due_date'),
  reverse: z.boolean().default(false),
  time_zone: TimeZone,
  ...pageInput(50, 100),
});

export const Listing = z.object({ todos: z.array(Todo), ...pageOutput });

export async function listMatching(
  { due_date_filter, time_zone, ...query }: z.output<typeof Filters> & { keyword?: string },
  { services, signal }: ToolContext<Services>,
): Promise<Outcome<z.input<typeof Listing>>> {
  const { store, calendar, show } = await services.open(time_zone, signal);
  const { rows, total } = await store.find({
    ...query,
    // What is finished is not overdue.
    status: query.status === 'all' && due_date_filter?.toLowerCase() === 'overdue' ? 'active' : query.status,
    due: due_date_filter ? calendar.rangeOf(due_date_filter) : undefined,
  });
  const { items, position, note } = fitPage(rows.map(show), { offset: query.offset, total });
  const found = countOf(total, query.status === 'all' ? 'todo' : `${query.status} todo`);
  const widen =
    total === 0 && query.keyword && query.status === 'active'
      ? ' Pass status "all" to search the others too.'
      : '';
  return ok(`${found}.${note}${widen}`, { todos: items, ...position });
}
