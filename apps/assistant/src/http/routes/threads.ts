import { createRoute } from '@hono/zod-openapi';
import * as z from 'zod';
import type { Dependencies } from '../dependencies.js';
import { type App, errorReply, GUARD_ERRORS, jsonReply } from '../routing.js';
import { ruled } from '../rules.js';

const Summary = z.object({
  id: z.string(),
  title: z.string(),
  owner: z.string(),
  created_at: z.string(),
  updated_at: z.string(),
});
const Item = z.object({
  id: z.string(),
  created_at: z.string(),
  type: z.enum(['user', 'assistant', 'tool', 'error']),
  text: z.string().optional().describe('Of a user or assistant item.'),
  call: z.object({}).optional().describe("Of a tool item: the last tool_call event's data."),
  error: z.object({}).optional().describe("Of an error item: the error event's data."),
});
const params = z.object({ id: z.string() });

export const THREAD_ERRORS = { ...GUARD_ERRORS, 404: errorReply('No such thread.') };

const listThreads = createRoute({
  method: 'get',
  path: '/threads',
  summary: "The caller's threads, newest first. An admin gets everyone's.",
  ...ruled('*:read'),
  request: {
    query: z.object({
      limit: z.coerce.number().int().min(1).max(100).default(30),
      after: z.string().optional(),
    }),
  },
  responses: {
    200: jsonReply(
      'A page. Pass its `after` back for the next.',
      z.object({ data: z.array(Summary), has_more: z.boolean(), after: z.string().nullable() }),
    ),
    ...THREAD_ERRORS,
  },
});

const getThread = createRoute({
  method: 'get',
  path: '/threads/{id}',
  summary: 'One thread.',
  ...ruled('*:read'),
  request: { params },
  responses: {
    200: jsonReply('The thread with its items, oldest first.', Summary.extend({ items: z.array(Item) })),
    ...THREAD_ERRORS,
  },
});

const deleteThread = createRoute({
  method: 'delete',
  path: '/threads/{id}',
  summary: 'Deletes a thread for good.',
  ...ruled('*:write'),
  request: { params },
  responses: { 204: { description: 'Deleted.' }, ...THREAD_ERRORS },
});

export function addThreadRoutes(app: App, { threads, chat }: Dependencies): void {
  app.openapi(listThreads, async (context) =>
    context.json(await threads.list(context.req.valid('query'), context.var.principal), 200),
  );
  app.openapi(getThread, async (context) =>
    context.json(await threads.get(context.req.valid('param').id, context.var.principal), 200),
  );
  app.openapi(deleteThread, async (context) => {
    await chat.deleteThread(context.req.valid('param').id, context.var.principal);
    return context.body(null, 204);
  });
}
