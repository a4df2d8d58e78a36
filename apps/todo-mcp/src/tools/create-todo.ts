import { changes, ok, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { Description, DueDate, Priority, Tags, TimeZone, Title, Todo } from '../todo.js';
import { labelOf } from './shared/selection.js';

export const createTodo = defineTool({
  name: 'create_todo',
  title: 'Add a todo',
  description: 'Adds an active todo.',
  input: z.object({
    title: Title,
    description: Description.optional(),
    due_date: DueDate.optional().describe(
      "ISO 8601: a date, or a date and time, by default in the user's zone.",
    ),
    priority: Priority.default('medium'),
    tags: Tags.optional(),
    time_zone: TimeZone,
  }),
  output: z.object({ todo: Todo }),
  annotations: changes({ destructive: false, idempotent: false }),
  cli: { aliases: ['add'], several: 'words' },
  async handler({ title, description = '', due_date, priority, tags = [], time_zone }, { services, signal }) {
    const { store, calendar, show } = await services.open(time_zone, signal);
    const due = due_date ? calendar.parseDue(due_date) : null;
    const todo = show(await store.create({ title, description, due, priority, tags, status: 'active' }));
    const done = `Added todo ${labelOf(todo, services.redactor)}.`;
    return todo.overdue
      ? warning(`${done} It is overdue already: today is ${calendar.today.toString()}.`, { todo })
      : ok(done, { todo });
  },
});
