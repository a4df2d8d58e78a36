import { type Principal, visibleOwner } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import type { Calendar } from '../dates/calendar.js';
import { overduePeriod } from '../dates/periods.js';
import { readDays, readPeriod } from '../dates/reading.js';
import { countUntimed, findTodos, type Query, selectTodos } from '../store/finder.js';
import { toTodo } from '../store/rows.js';
import type { Store } from '../store/store.js';
import type { Todo } from '../todo.js';

export interface Search extends Omit<Query, 'owner' | 'due' | 'completed'> {
  owner?: string;
  due_date_filter?: string;
  due_from?: string;
  due_to?: string;
  completed_from?: string;
  completed_to?: string;
}

export interface Found {
  todos: Todo[];
  total: number;
  /** The periods as they were understood, such as "due on Friday 2031-02-07". */
  periods: string[];
  /** The completed todos that a period of completion can neither include nor rule out. */
  untimed: number;
}

/** Whose todos a search covers. The refusal is the same whether or not such an owner exists. */
function ownerSearched(caller: Principal, wanted: string | undefined): Query['owner'] {
  const visible = visibleOwner(caller);
  if (visible === undefined || wanted === undefined || wanted === visible) return visible ?? wanted;
  throw new AppError('forbidden', `${caller.name} may see only the todos of ${visible}.`, {
    hint: "Leave out owner. Seeing another's todos takes the scope admin.",
  });
}

export async function findMatching(
  store: Store,
  caller: Principal,
  calendar: Calendar,
  search: Search,
): Promise<Found> {
  const owner = ownerSearched(caller, search.owner);
  const {
    due_date_filter: filter,
    due_from,
    due_to,
    completed_from,
    completed_to,
    ready,
    parent_id,
  } = search;
  const isOverdue = filter?.toLowerCase() === 'overdue';
  const days = filter && !isOverdue ? await readDays(filter, calendar) : undefined;
  const due = await readPeriod([due_from, due_to], calendar, 'ahead');
  const completed = await readPeriod([completed_from, completed_to], calendar, 'back');
  let { status } = search;
  // What is finished is neither overdue nor ready, and what is active is not completed.
  if (status === 'all' && (isOverdue || ready !== undefined)) status = 'active';
  else if (status === 'active' && completed) status = 'all';
  if (ready !== undefined && status !== 'active') {
    throw new AppError('invalid_input', 'Only an active todo is ready or waiting.', {
      hint: 'Leave out either ready, or the filter for finished and deleted todos.',
    });
  }
  if (parent_id) await selectTodos(store.db, caller, [parent_id]);

  const periods = [isOverdue ? overduePeriod(calendar) : days, due].flatMap((period) => period ?? []);
  const { rows, total } = await findTodos(store.db, store.kind, {
    ...search,
    owner,
    status,
    due: periods,
    completed,
  });
  return {
    todos: rows.map((row) => toTodo(row, calendar, caller)),
    total,
    periods: [
      days && `due ${days.shown}`,
      due && `due ${due.shown}`,
      completed && `completed ${completed.shown}`,
    ].flatMap((text) => text ?? []),
    untimed: completed ? await countUntimed(store.db, owner, completed) : 0,
  };
}
