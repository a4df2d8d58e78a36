import { countOf, listSome } from '@quarterdeck/base';
import { changes, itemsThatFit, ok, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { Draft, TimeZone, Todo } from '../todo.js';
import { sentences } from './shared/report.js';
import { todosView } from './shared/views.js';

export const createTodos = defineTool({
  name: 'create_todos',
  title: 'Add several todos',
  description:
    'Adds several todos, all or none. A due_date may be "next friday 5pm", and a recurrence "every 2 weeks after completion".',
  input: z.object({ todos: z.array(Draft).min(1).max(100), time_zone: TimeZone }),
  output: z.object({ ids: z.array(z.int()), todos: z.array(Todo) }),
  annotations: changes({ destructive: false, idempotent: false }),
  cli: { view: todosView },
  async handler({ todos: drafts, time_zone }, { services, ...call }) {
    const list = await services.open(call, time_zone);
    const added = await list.create(drafts);
    const todos = itemsThatFit(added);
    const overdue = added.filter((todo) => todo.overdue).map(({ id }) => String(id));
    const message = sentences(
      `Added ${countOf(added.length, 'todo')}.`,
      todos.length < added.length && `The first ${todos.length} are shown.`,
      overdue.length > 0 &&
        `Overdue already, as today is ${list.calendar.today.toString()}: ${listSome(overdue, 10)}.`,
    );
    return (overdue.length > 0 ? warning : ok)(message, { ids: added.map(({ id }) => id), todos });
  },
});
