import { countOf } from '@quarterdeck/base';
import { table, type View } from '@quarterdeck/terminal';
import type { Todo } from '../../todo.js';

/** Marks in words, which need no colour and no legend. The details come last, where a narrow screen cuts. */
function marksOf({ status, overdue, recurrence, open_blockers, open_subtasks }: Todo): unknown[] {
  if (status !== 'active') return [status];
  return [
    overdue && 'overdue',
    recurrence && 'repeats',
    open_blockers && `blocked by ${open_blockers.join()}`,
    open_subtasks && countOf(open_subtasks, 'sub-task'),
  ].filter(Boolean);
}

/** How a terminal shows a list of todos. */
export const todosView = ({ todos }: { todos: Todo[] }): View => [
  table(todos, [
    'id',
    { field: 'title', minWidth: 24 },
    { field: 'owner', minWidth: 12 },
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
      kind: 'text',
      minWidth: 'overdue, repeats, blocked…'.length,
      value: marksOf,
      style: ({ overdue, open_blockers }) => (overdue ? 'red' : open_blockers && 'yellow'),
    },
    'completed_at',
    {
      field: 'priority',
      heading: 'pri',
      value: ({ priority }) => (priority === 'medium' ? null : priority),
      style: ({ priority }) => (priority === 'high' ? 'yellow' : undefined),
    },
    { field: 'parent_id', heading: 'parent', kind: 'plain' },
    { field: 'tags', minWidth: 8 },
    { field: 'recurrence', minWidth: 11, minor: true },
    { field: 'description', minWidth: 16, minor: true },
  ]),
];
