import { READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { Keyword } from '../todo.js';
import { Filters, Listing, listMatching } from './shared/listing.js';
import { todosView } from './shared/views.js';

const { status, owner, time_zone, limit, offset } = Filters.shape;

export const searchTodos = defineTool({
  name: 'search_todos',
  title: 'Search todos',
  description: 'Todos whose title or description holds a text, taken literally and ignoring case.',
  input: z.object({ keyword: Keyword, status, owner, time_zone, limit, offset }),
  output: Listing,
  annotations: READS,
  cli: { aliases: ['search'], several: 'words', view: todosView },
  handler: (input, context) => listMatching({ ...input, sort: 'due_date', reverse: false }, context),
});
