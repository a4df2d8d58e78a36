import { changes, ok, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { Draft, TimeZone, Todo } from '../todo.js';
import { labelOf, scheduleOf, waitsOf } from './shared/wording.js';

export const createTodo = defineTool({
  name: 'create_todo',
  title: 'Add a todo',
  description: 'Adds a todo.',
  input: Draft.extend({ time_zone: TimeZone }),
  output: z.object({ todo: Todo }),
  annotations: changes({ destructive: false, idempotent: false }),
  cli: { aliases: ['add'], several: 'words' },
  async handler({ time_zone, ...draft }, { services, ...call }) {
    const list = await services.open(call, time_zone);
    const todo = (await list.create([draft]))[0]!;
    const waits = waitsOf(todo) && ` It waits for ${waitsOf(todo)}.`;
    const done = `Added todo ${labelOf(todo, services.redactor)}${scheduleOf(todo, list.calendar)}.${waits}`;
    return todo.overdue
      ? warning(`${done} It is overdue already: today is ${list.calendar.today.toString()}.`, { todo })
      : ok(done, { todo });
  },
});
