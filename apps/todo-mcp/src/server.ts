import { AppError, TIME_ZONE_SETTING } from '@quarterdeck/base';
import { checkDatabase, describeDatabase, mayHoldData } from '@quarterdeck/database';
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
  hasOwners: true,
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
  attention: {
    tool: 'list_todos',
    kinds: ['todo_overdue'],
    async read({ services, ...call }) {
      // No database is made for someone who has never had a todo.
      const isUsed = mayHoldData({ settings: services.settings, name: 'todo', urlSetting: URL_SETTING });
      return { items: isUsed ? await (await services.open(call)).overdue() : [] };
    },
  },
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
  addCommands(program, context) {
    const refuseUnless = (tool: Parameters<typeof context.refusalOf>[0], outcome: string): void => {
      const refusal = context.refusalOf(tool);
      if (refusal) throw new AppError(refusal.code, `${outcome}: ${refusal.message}`, { hint: refusal.hint });
    };
    program
      .command('import')
      .description(
        "Add the todos of an export, Taskwarrior's export, Todoist's CSV, todo.txt or another database. A second import adds only what is new.",
      )
      .argument('<file>', 'A file, - for standard input, or a postgres:// address.')
      .addOption(
        program
          .createOption('--format <format>', "The file's format. By default its content tells.")
          .choices(['json', 'taskwarrior', 'todoist', 'todotxt']),
      )
      .option('--tag <tag>', "A tag for all of another program's tasks, such as their project's name.")
      .option('--owner <name>', "Whose the todos become. By default whose they were, else the operator's.")
      .option('--time-zone <zone>', "The zone of the file's dates. By default TZ.")
      .option('--dry-run', 'Say what would be imported, and change nothing.')
      .action(async (file: string, options: object) => {
        refuseUnless(createTodo, 'Nothing was imported');
        await (await import('./transfer/commands.js')).runImport(file, options, context);
      });
    program
      .command('export')
      .description('Write every todo to standard output. The JSON can be imported whole.')
      .addOption(
        program
          .createOption('--format <format>', 'What to write. By default json.')
          .choices(['json', 'csv', 'taskwarrior']),
      )
      .option('--owner <name>', "Only this owner's todos. By default everyone's.")
      .option('--time-zone <zone>', "The zone of Taskwarrior's dates and the CSV's times. By default TZ.")
      .action(async (options: object) => {
        refuseUnless(listTodos, 'Nothing was exported');
        await (await import('./transfer/commands.js')).runExport(options, context);
      });
  },
};
