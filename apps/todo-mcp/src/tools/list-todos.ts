import { READS } from '@quarterdeck/mcp-core';
import { defineTool } from '../define-tool.js';
import { Filters, Listing, listMatching } from './shared/listing.js';
import { todosView } from './shared/views.js';

export const listTodos = defineTool({
  name: 'list_todos',
  title: 'List todos',
  description:
    'Todos, by default the active ones, due soonest first. Each _from and _to is included, and takes a date, words or "this week".',
  input: Filters,
  output: Listing,
  annotations: READS,
  view: 'todos',
  cli: {
    aliases: ['list'],
    view: todosView,
    shortcuts: {
      ready: {
        summary: 'List what can be done now',
        arguments: { ready: true },
        keeps: ['priority', 'tags', 'due_to', 'sort', 'time_zone', 'limit', 'offset'],
      },
    },
  },
  handler: listMatching,
});
