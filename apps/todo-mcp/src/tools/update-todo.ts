import { AppError } from '@quarterdeck/base';
import { changes } from '@quarterdeck/mcp-core';
import { defineTool } from '../define-tool.js';
import { keepHiddenSecrets } from '../hidden-secrets.js';
import { Description, DueDate, Priority, Status, Tags, TimeZone, Title } from '../todo.js';
import { Changed, labelOf, reportOn, selectedIds, Selection } from './shared/selection.js';

export const updateTodo = defineTool({
  name: 'update_todo',
  title: 'Change todos',
  description:
    'Changes the given fields of one todo or several, all or none. "" clears description or due_date, and [] clears tags.',
  input: Selection.extend({
    title: Title.optional(),
    description: Description.min(0).optional(),
    due_date: DueDate.min(0).optional(),
    priority: Priority.optional(),
    tags: Tags.optional(),
    status: Status.optional(),
    time_zone: TimeZone,
  }),
  output: Changed,
  annotations: changes({ destructive: true, idempotent: true }),
  cli: { aliases: ['update'], positional: ['id'], several: { list: 'ids' } },
  async handler({ id, ids, time_zone, due_date, ...fields }, { services, signal }) {
    const selected = selectedIds({ id, ids });
    if (due_date === undefined && Object.keys(fields).length === 0) {
      throw new AppError('invalid_input', 'No field to change was given.', {
        hint: 'Pass title, description, due_date, priority, tags or status. null leaves a field as it is; "" clears the description or due date, and [] clears tags.',
      });
    }
    const { store, calendar, show } = await services.open(time_zone, signal);
    const due = due_date ? calendar.parseDue(due_date) : due_date === '' ? null : undefined;
    const rows = await store.update(selected, (row) =>
      keepHiddenSecrets({ ...fields, due }, row, services.redactor),
    );
    const todos = rows.map(show);
    return reportOn(
      { ids },
      'Updated',
      todos.map((todo) => ({ todo, message: `Updated todo ${labelOf(todo, services.redactor)}.` })),
    );
  },
});
