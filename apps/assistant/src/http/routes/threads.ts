import { createRoute } from '@hono/zod-openapi';
import { AppError } from '@quarterdeck/base';
import * as z from 'zod';
import { RetryBody } from '../../chat/request.js';
import { ruled } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import {
  type App,
  BODY_ERRORS,
  errorReply,
  GUARD_ERRORS,
  jsonBody,
  jsonReply,
  withCheckedBody,
} from '../routing.js';
import { Started, TURN_ERRORS } from './chat.js';

const TurnState = z.enum(['running', 'waiting']);
const Summary = z.object({
  id: z.string(),
  title: z.string(),
  owner: z.string(),
  created_at: z.string(),
  updated_at: z.string(),
  turn: TurnState.optional().describe('While a turn is under way. A waiting one needs an approval.'),
});
export const Item = z.object({
  id: z.string(),
  created_at: z.string(),
  type: z.enum(['user', 'assistant', 'tool', 'error']),
  text: z.string().optional().describe('Of a user or assistant item.'),
  call: z
    .object({})
    .optional()
    .describe(
      "Of a tool item: the last tool_call event's data. Its outcome is ok, warning, error, declined, not_made, or unknown if it was sent and got no reply.",
    ),
  error: z.object({}).optional().describe("Of an error item: the error event's data."),
  approval: z
    .object({})
    .optional()
    .describe(
      'Of a tool item: {approval_id, summary, description, state, answered_by}. state is waiting, approved, declined or lapsed.',
    ),
  report: z
    .object({})
    .optional()
    .describe('Of an assistant item that tells of long work: {kind, id, state, title, message, detail}.'),
  stopped: z.boolean().optional().describe('On the last item of a turn that a person stopped.'),
});
export const Title = z
  .string()
  .overwrite((text) => text.replace(/[\s\p{Cc}]+/gu, ' ').trim())
  .min(1, 'must not be blank')
  .max(200);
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
      turn: TurnState.optional().describe('Only the threads with a turn in this state.'),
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

const renameThread = createRoute({
  method: 'patch',
  path: '/threads/{id}',
  summary: 'Renames a thread.',
  ...ruled('*:write'),
  middleware: [withCheckedBody],
  request: { params, body: jsonBody(z.object({ title: Title })) },
  responses: { 200: jsonReply('The thread, without its items.', Summary), ...THREAD_ERRORS, ...BODY_ERRORS },
});

const stopTurn = createRoute({
  method: 'delete',
  path: '/threads/{id}/turn',
  summary: "Stops the thread's turn, if it has one.",
  ...ruled('*:write'),
  request: { params },
  responses: {
    204: { description: 'It has stopped, or another service was told to stop it.' },
    ...THREAD_ERRORS,
  },
});

const retryTurn = createRoute({
  method: 'post',
  path: '/threads/{id}/retry',
  summary: "Goes on with the thread's last turn, which has failed, from the calls that it had made.",
  ...ruled('*:write'),
  middleware: [withCheckedBody],
  request: { params, body: jsonBody(RetryBody) },
  responses: {
    202: jsonReply('The turn runs.', Started),
    ...TURN_ERRORS,
    ...THREAD_ERRORS,
    409: errorReply('The last turn has not failed, or is under way.'),
  },
});

export const followThreadRoute = createRoute({
  method: 'get',
  path: '/ws/threads/{id}',
  summary: 'A WebSocket that follows one thread. It takes no frames. To catch up, connect again.',
  ...ruled('*:read'),
  request: { params },
  responses: {
    101: {
      description:
        'Frames of {event, data}: first thread, as GET /threads/{id} gives it; then changes, with the summary and a list of whole items or {id, append}; and gone if the thread does not exist, or no longer.',
    },
    503: errorReply('Too many sockets.'),
    ...GUARD_ERRORS,
  },
});

export function addThreadRoutes(app: App, { threads, chat }: Dependencies): void {
  app.openapi(listThreads, async (context) =>
    context.json(await threads.list(context.req.valid('query'), context.var.principal), 200),
  );
  app.openapi(getThread, async (context) =>
    context.json(await threads.get(context.req.valid('param').id, context.var.principal), 200),
  );
  app.openapi(renameThread, async ({ req, var: { principal }, json }) =>
    json(await threads.rename(req.valid('param').id, req.valid('json').title, principal), 200),
  );
  app.openapi(stopTurn, async (context) => {
    await chat.stop(context.req.valid('param').id, context.var.principal);
    return context.body(null, 204);
  });
  app.openapi(retryTurn, async (context) =>
    context.json(
      await chat.retry(context.req.valid('param').id, context.req.valid('json'), context.var),
      202,
    ),
  );
  // Node hands an upgrade to socket.ts before any route sees it, so this one gets only plain requests.
  app.openapi(followThreadRoute, () => {
    throw new AppError('not_found', 'Only a WebSocket is served here.', {
      hint: 'Over HTTP, use GET /threads/{id}.',
    });
  });
  app.openapi(deleteThread, async (context) => {
    await chat.deleteThread(context.req.valid('param').id, context.var.principal);
    return context.body(null, 204);
  });
}
