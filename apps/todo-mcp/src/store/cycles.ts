import { AppError } from '@quarterdeck/base';
import { sql } from 'kysely';
import type { Link } from './links.js';
import type { Db } from './schema.js';

const MAX_NAMED = 10;

/** The links of one cycle, in order. The walk keeps its own stack, since a chain may be thousands long. */
export function findCycle(links: Link[], starts: number[]): Link[] | undefined {
  const unwalked = new Map<number, Link[]>();
  for (const link of links)
    unwalked
      .set(link.waiter_id, unwalked.get(link.waiter_id) ?? [])
      .get(link.waiter_id)!
      .push(link);
  for (const start of starts) {
    const path: Link[] = [];
    const onPath = new Set([start]);
    while (onPath.size > 0) {
      const here = path.at(-1)?.awaited_id ?? start;
      const link = unwalked.get(here)?.pop();
      if (!link) {
        onPath.delete(here);
        path.pop();
        continue;
      }
      path.push(link);
      if (onPath.has(link.awaited_id))
        return path.slice(path.findIndex(({ waiter_id }) => waiter_id === link.awaited_id));
      onPath.add(link.awaited_id);
    }
  }
  return undefined;
}

/** @example '1 "Paint" is blocked by 2 "Move", which waits for its sub-task 1 "Paint"' */
export function describeCycle(cycle: Link[], nameOf: (id: number) => string): string {
  const steps = cycle
    .slice(0, MAX_NAMED)
    .map(
      ({ kind, awaited_id }) =>
        `${kind === 'blocker' ? 'is blocked by' : 'waits for its sub-task'} ${nameOf(awaited_id)}`,
    );
  const rest = cycle.length > MAX_NAMED ? `, and so on through ${cycle.length} todos` : '';
  return `${nameOf(cycle[0]!.waiter_id)} ${steps.join(', which ')}${rest}`;
}

/** Refuses a cycle through any of these todos. Finished and deleted todos count, since they can come back. */
export async function refuseCycles(trx: Db, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  // A todo for which nobody waits is in no cycle, so the walk begins only at the others.
  const { rows: links } = await sql<Link>`
    with recursive reached (id) as (
      select awaited_id from todo_links where awaited_id in (${sql.join(ids)})
      union select awaited_id from reached join todo_links on waiter_id = reached.id)
    select waiter_id, awaited_id, kind from reached join todo_links on waiter_id = reached.id`.execute(trx);
  const cycle = findCycle(links, ids);
  if (!cycle) return;
  const members = cycle.slice(0, MAX_NAMED + 1).map(({ waiter_id }) => waiter_id);
  const rows = await trx.selectFrom('todos').select(['id', 'title']).where('id', 'in', members).execute();
  const nameOf = (id: number): string => `${id} "${rows.find((row) => row.id === id)!.title}"`;
  throw new AppError(
    'conflict',
    `That would make a cycle: todo ${describeCycle(cycle, nameOf)}. Nothing was changed.`,
    {
      hint: 'Leave this link out, or first remove another one of the cycle.',
    },
  );
}
