import { countOf, listSome } from '@quarterdeck/base';
import { table, type View } from '@quarterdeck/terminal';
import type { Todo } from '../../todo.js';

/** What keeps a todo from being a plain active one, in words, which need no colour and no legend. */
function stateOf({ status, overdue, open_blockers, open_subtasks }: Todo): string {
  if (status !== 'active') return status;
  return [
    overdue && 'overdue',
    open_blockers && `blocked by ${listSome(open_blockers.map(String), 2).replace(', ', ',')}`,
    open_subtasks && countOf(open_subtasks, 'sub-task'),
  ]
    .filter(Boolean)
    .join(', ');
}

/** How a terminal shows a list of todos. */
export const todosView = ({ todos }: { todos: Todo[] }): View => [
  table(todos, [
    'id',
    { field: 'title', minWidth: 24 },
    {
      field: 'due_date',
      heading: 'due',
      kind: 'time',
      // Without its offset, `due_local` stays in the zone that the call asked for.
      value: ({ due_local, due_date }) => due_local?.replace(/[+-]\d\d:\d\d$/, '') ?? due_date,
      style: ({ overdue }) => (overdue ? 'red' : undefined),
    },
    {
      field: 'status',
      value: stateOf,
      style: ({ overdue, open_blockers }) => (overdue ? 'red' : open_blockers && 'yellow'),
    },
    { field: 'recurrence', heading: 'repeats', minWidth: 11 },
    { field: 'completed_at' },
    { field: 'priority', style: ({ priority }) => (priority === 'high' ? 'yellow' : undefined) },
    { field: 'parent_id', heading: 'parent', kind: 'plain' },
    { field: 'tags', minWidth: 8 },
    { field: 'description', minWidth: 16, minor: true },
  ]),
];
