import { table, type View } from '@quarterdeck/terminal';
import type { Todo } from '../../todo.js';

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
      value: ({ overdue, status }) => (overdue ? 'overdue' : status === 'active' ? null : status),
      style: ({ overdue }) => (overdue ? 'red' : undefined),
    },
    { field: 'priority', style: ({ priority }) => (priority === 'high' ? 'yellow' : undefined) },
    { field: 'tags', minWidth: 8 },
    { field: 'description', minWidth: 16, minor: true },
  ]),
];
