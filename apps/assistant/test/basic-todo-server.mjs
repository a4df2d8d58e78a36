// A todo server without repeats, links, batches or undo, which refuses an argument that it does not know.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import * as z from 'zod';

const server = new McpServer({ name: 'basic-todos', version: '1' });
const todos = [];

function addTool(name, names, handle) {
  const inputSchema = z.strictObject(Object.fromEntries(names.map((each) => [each, z.unknown().optional()])));
  server.registerTool(name, { inputSchema }, (args) => ({
    content: [],
    structuredContent: { success: true, status: 'ok', message: 'Done.', data: handle(args) },
  }));
}

const FIELDS = ['title', 'description', 'due_date', 'priority', 'tags', 'time_zone'];
addTool('list_todos', ['status', 'due_date_filter', 'sort', 'time_zone', 'limit', 'offset'], () => ({
  todos,
  total_count: todos.length,
}));
addTool('create_todo', FIELDS, (fields) => {
  todos.push({ id: todos.length + 1, priority: 'medium', status: 'active', updated_at: '', ...fields });
  return { todo: todos.at(-1) };
});
addTool('update_todo', ['id', 'status', ...FIELDS], (fields) => ({
  todo: Object.assign(todos[fields.id - 1], fields),
}));

await server.connect(new StdioServerTransport());
