import { countOf } from '@quarterdeck/base';
import {
  fitPage,
  ok,
  type Outcome,
  pageInput,
  pageOutput,
  type ToolContext,
  warning,
} from '@quarterdeck/mcp-core';
import * as z from 'zod';
import type { Services } from '../../services.js';
import { DueDate, Id, Owner, Priority, STATUSES, Tags, TimeZone, Todo } from '../../todo.js';
import { sentences } from './report.js';
import { Selection } from './selection.js';

/** More than other lists take, so that a hundred todos with titles of a usual length make one page. */
const PAGE_BYTES = 39_000;

const Day = DueDate.optional();

export const Filters = z.object({
  status: z.enum([...STATUSES, 'all', 'deleted']).default('active'),
  priority: Priority.optional(),
  tags: Tags.optional().describe('All must match.'),
  due_date_filter: z.string().trim().optional().describe('today, this_week, overdue or a date.'),
  due_from: Day,
  due_to: Day,
  completed_from: Day,
  completed_to: Day,
  ready: z.boolean().optional().describe('Has no active blocker or sub-task.'),
  parent_id: Id.optional(),
  ids: Selection.shape.ids,
  owner: Owner.optional().describe('Only for an admin.'),
  sort: z
    .enum(['due_date', 'priority', 'created_at', 'updated_at', 'title', 'completed_at'])
    .default('due_date'),
  reverse: z.boolean().default(false),
  time_zone: TimeZone,
  ...pageInput(50, 100),
});

export const Listing = z.object({ todos: z.array(Todo), ...pageOutput });

function kindListed({ status, ready, completed_from, completed_to }: z.output<typeof Filters>): string {
  if (ready !== undefined) return ready ? 'ready todo' : 'waiting todo';
  return status === 'all' || (status === 'active' && (completed_from ?? completed_to))
    ? 'todo'
    : `${status} todo`;
}

export async function listMatching(
  { time_zone, ...search }: z.output<typeof Filters> & { keyword?: string },
  { services, ...call }: ToolContext<Services>,
): Promise<Outcome<z.input<typeof Listing>>> {
  const { todos, total, periods, untimed } = await (await services.open(call, time_zone)).find(search);
  const { items, position, note } = fitPage(todos, { offset: search.offset, total }, PAGE_BYTES);
  const message = sentences(
    `${sentences(countOf(total, kindListed(search)), periods.join(' and '))}.${note}`,
    total === 0 &&
      Boolean(search.keyword) &&
      search.status === 'active' &&
      'Pass status "all" to search the others too.',
    untimed > 0 && `Left out: ${countOf(untimed, 'completed todo')} whose time of completion is not known.`,
  );
  return (untimed > 0 ? warning : ok)(message, { todos: items, ...position });
}
