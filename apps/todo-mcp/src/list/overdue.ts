import { OPERATOR, type Principal, visibleOwner } from '@quarterdeck/auth';
import type { AttentionItem } from '@quarterdeck/mcp-core';
import { type Calendar, isDate } from '../dates/calendar.js';
import { overduePeriod } from '../dates/periods.js';
import { findDue } from '../store/finder.js';
import type { Store } from '../store/store.js';

type Lateness = { shown: string; since: string };

/** The calendar is slow, and each reading meets the same dates as the last. */
let lastReading = new Map<string, Lateness>();

function latenessOf(due: string, calendar: Calendar): Lateness {
  const since = isDate(due) ? new Date(calendar.dueOn(calendar.dayOf(due)).order + 1).toISOString() : due;
  return { shown: calendar.describe(due), since };
}

/** An item for each overdue todo. One that waits for another is late too, but nobody can do it yet. */
export async function overdueItems(
  store: Store,
  caller: Principal,
  calendar: Calendar,
): Promise<AttentionItem[]> {
  const rows = await findDue(store.db, visibleOwner(caller), overduePeriod(calendar));
  const earlier = lastReading;
  lastReading = new Map();
  return rows.map(({ id, owner, title, priority, is_waiting, due_date }) => {
    const due = due_date!;
    const key = `${due} ${calendar.zone}`;
    const lateness = lastReading.get(key) ?? earlier.get(key) ?? latenessOf(due, calendar);
    lastReading.set(key, lateness);
    return {
      // A todo that is postponed and missed again is a new cause.
      id: `todo_overdue:${id}:${due}`,
      kind: 'todo_overdue',
      urgency: priority === 'high' && !is_waiting ? 'normal' : 'low',
      subject: String(id),
      title,
      summary:
        `It was due on ${lateness.shown}.` +
        (priority === 'high' ? ' Its priority is high.' : '') +
        (is_waiting ? ' It waits for a blocker or a sub-task.' : ''),
      since: lateness.since,
      next: { tool: 'list_todos', arguments: { ids: [id] } },
      owner: owner === OPERATOR ? undefined : owner,
    };
  });
}
