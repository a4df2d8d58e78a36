import type { Principal } from '@quarterdeck/auth';
import type { Calendar } from '../dates/calendar.js';
import type { Edited } from '../store/edit.js';
import { toTodo } from '../store/rows.js';
import type { Todo } from '../todo.js';

/** What an edit did to one todo. */
export interface Step {
  id: number;
  /** Such as "Completed"; for an undo what it took back, such as "completing". Absent if the todo needed no change. */
  verb?: string;
  /** The repeat that follows it. */
  nextId?: number;
  /** A further sentence for the reply. */
  note?: string;
}

export interface Change extends Pick<Step, 'verb' | 'note'> {
  todo: Todo;
  next?: Todo;
}

export interface Changes {
  changes: Change[];
  nowReady: Todo[];
}

export function changesOf(
  { result, row, nowReady }: Edited & { result: Step[] },
  calendar: Calendar,
  caller: Principal,
): Changes {
  return {
    changes: result.map(({ id, nextId, ...step }) => ({
      ...step,
      todo: toTodo(row(id), calendar, caller),
      next: nextId === undefined ? undefined : toTodo(row(nextId), calendar, caller),
    })),
    nowReady: nowReady.map((ready) => toTodo(ready, calendar, caller)),
  };
}
