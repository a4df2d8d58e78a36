import { countOf, listSome, type Redactor } from '@quarterdeck/base';
import type { Calendar } from '../../dates/calendar.js';
import type { Todo } from '../../todo.js';

export const labelOf = ({ id, title, owner }: Todo, redactor: Redactor): string =>
  `${id} "${redactor.mask(title, { maxLength: 60 })}"${owner ? ` of ${owner}` : ''}`;

/** The date and recurrence as they were understood, to follow a label. */
export function scheduleOf({ due_date, recurrence }: Todo, calendar: Calendar): string {
  const repeats = recurrence && `repeating ${recurrence.includes('=') ? 'by ' : ''}${recurrence}`;
  return [due_date && `due ${calendar.describe(due_date)}`, repeats]
    .map((part) => (part ? `, ${part}` : ''))
    .join('');
}

/** What a todo still waits for, such as "todo 3 and 2 sub-tasks"; "" if nothing. */
export function waitsOf({ open_blockers, open_subtasks }: Todo): string {
  const blockers = open_blockers && `todo ${listSome(open_blockers.map(String), 5)}`;
  return [blockers, open_subtasks && countOf(open_subtasks, 'sub-task')].filter(Boolean).join(' and ');
}
