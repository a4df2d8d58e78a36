import { AppError, TIME_ZONE_SETTING } from '@quarterdeck/base';
import { checkDatabase, describeDatabase } from '@quarterdeck/database';
import type { ServerDefinition } from '@quarterdeck/mcp-core';
import { prompts } from './prompts.js';
import { createServices, type Services } from './services.js';
import { SETTINGS, URL_SETTING } from './settings.js';
import { createTodo } from './tools/create-todo.js';
import { createTodos } from './tools/create-todos.js';
import { deleteTodo } from './tools/delete-todo.js';
import { listTodos } from './tools/list-todos.js';
import { restoreTodo } from './tools/restore-todo.js';
import { searchTodos } from './tools/search-todos.js';
import { undoTodoChange } from './tools/undo-todo-change.js';
import { updateTodo } from './tools/update-todo.js';

export const server: ServerDefinition<Services> = {
  name: 'todo-mcp',
  description: 'Keeps a todo list in SQLite or PostgreSQL.',
  instructions:
    "The user's todo list. Pass dates and recurrences in the user's own words or in ISO 8601, with a time only if " +
    'the user gave one, and tell the user the date that the reply shows. Find ids with list_todos or search_todos. ' +
    'To tick a todo off, set its status to completed.',
  defaultPort: 8004,
  settings: SETTINGS,
  tools: [
    createTodo,
    createTodos,
    listTodos,
    searchTodos,
    updateTodo,
    undoTodoChange,
    deleteTodo,
    restoreTodo,
  ],
  prompts,
  probe: { tool: 'list_todos', arguments: { limit: 1 } },
  describeBackend: (settings) => describeDatabase({ settings, name: 'todo', urlSetting: URL_SETTING }),
  createServices,
  closeServices: (services) => services.close(),
  async doctor({ settings }) {
    const { databaseOptions } = await import('./store/store.js');
    return [
      { name: 'database', status: 'ok', detail: await checkDatabase(databaseOptions(settings)) },
      { name: 'time zone', status: 'ok', detail: settings.get(TIME_ZONE_SETTING) },
    ];
  },
  addCommands(program, { services, refusalOf, terminal, signal }) {
    program
      .command('import')
      .description(
        "Copy the rows of another database's `todos` table. A second import skips those already copied.",
      )
      .argument('<url>', 'A postgres:// address, or the path of a SQLite file.')
      .action(async (url: string) => {
        // An import adds todos, so it is forbidden wherever create_todo is.
        const refusal = refusalOf(createTodo);
        if (refusal)
          throw new AppError(refusal.code, `Nothing was imported: ${refusal.message}`, {
            hint: refusal.hint,
          });
        const { importTodos } = await import('./import.js');
        const { store, calendar } = await (await services()).open(undefined, signal);
        terminal.stdout.write(`${await importTodos(url, store, calendar)}\n`);
      });
  },
};
