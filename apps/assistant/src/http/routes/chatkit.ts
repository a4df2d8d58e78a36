import { createRoute } from '@hono/zod-openapi';
import { AppError } from '@quarterdeck/base';
import { disconnectSignal } from '@quarterdeck/http/server';
import type { Context } from 'hono';
import * as z from 'zod';
import { answerIdOf } from '../../chat/transcript.js';
import { titleOf } from '../../threads/threads.js';
import { ruled } from '../access.js';
import { pageOf, toItems, toThread, translator } from '../chatkit-format.js';
import type { Dependencies } from '../dependencies.js';
import { type App, type Env, jsonBody, respondWithEvents, withCheckedBody } from '../routing.js';
import { TURN_ERRORS } from './chat.js';
import { THREAD_ERRORS, Title } from './threads.js';

const Input = z.object({
  content: z.array(z.object({ text: z.string().optional() })),
  attachments: z.array(z.unknown()).nullish(),
  quoted_text: z.string().nullish(),
  inference_options: z.object({ model: z.string().nullish() }).nullish(),
});
const OfThread = z.object({ thread_id: z.string() });
const Paging = z.object({
  limit: z.int().min(1).max(10_000).nullish(),
  after: z.string().nullish(),
  order: z.enum(['asc', 'desc']).default('desc'),
});

const NO_ATTACHMENTS = 'Put the text in the message, and leave attachments off in the widget.';
/** The requests of ChatKit that are not served, and what to do in their place. */
const UNSUPPORTED = {
  'threads.retry_after_item': 'Send the message again, or use POST /threads/{id}/retry.',
  'threads.custom_action': 'Answer an approval with POST /chat/approvals/{id}.',
  'threads.sync_custom_action': 'Answer an approval with POST /chat/approvals/{id}.',
  'threads.add_client_tool_output': 'All tools run on the servers.',
  'threads.add_structured_input': 'Send a message.',
  'items.feedback': 'Leave feedback off in the widget.',
  'attachments.create': NO_ATTACHMENTS,
  'attachments.delete': NO_ATTACHMENTS,
  'input.transcribe': 'Type the message.',
};
type Unsupported = keyof typeof UNSUPPORTED;

const ChatKitRequest = z.discriminatedUnion('type', [
  z.object({ type: z.literal('threads.create'), params: z.object({ input: Input }) }),
  z.object({ type: z.literal('threads.add_user_message'), params: OfThread.extend({ input: Input }) }),
  z.object({ type: z.literal('threads.get_by_id'), params: OfThread }),
  z.object({ type: z.literal('threads.update'), params: OfThread.extend({ title: Title }) }),
  z.object({ type: z.literal('threads.delete'), params: OfThread }),
  z.object({ type: z.literal('threads.list'), params: Paging.prefault({}) }),
  z.object({ type: z.literal('items.list'), params: OfThread.extend(Paging.shape) }),
  z.object({ type: z.enum(Object.keys(UNSUPPORTED) as Unsupported[]), params: z.unknown().optional() }),
]);

const READING_TYPES = ['threads.get_by_id', 'threads.list', 'items.list'];
const DEFAULT_LIMIT = 20;

const chatKit = createRoute({
  method: 'post',
  path: '/chatkit',
  summary:
    "ChatKit's server protocol. Creating, continuing, renaming and deleting a thread need what /chat/stream needs.",
  ...ruled('*:read'),
  middleware: [withCheckedBody],
  request: { body: jsonBody(ChatKitRequest) },
  responses: {
    200: {
      description:
        'Events for a new message, else JSON. An approval is the client_effect approval_required, which the host page answers. Attachments, retries, feedback and custom actions are refused.',
      content: { 'application/json': {}, 'text/event-stream': {} },
    },
    ...THREAD_ERRORS,
    ...TURN_ERRORS,
  },
});

async function streamTurn(
  { chat, gemini }: Dependencies,
  context: Context<Env>,
  input: z.output<typeof Input>,
  thread_id?: string,
): Promise<Response> {
  if (input.attachments?.length)
    throw new AppError('invalid_input', 'Attachments are not supported, so the message was not sent.', {
      hint: NO_ATTACHMENTS,
    });
  const message = [input.quoted_text && `"${input.quoted_text}"`, ...input.content.map(({ text }) => text)]
    .filter(Boolean)
    .join(' ');
  const escalate =
    (gemini.stronger !== undefined && input.inference_options?.model === gemini.stronger) || undefined;
  const { request, userItem, ...turn } = await chat.accept(
    { message, thread_id, escalate, accumulated: false },
    context.var,
    disconnectSignal(context.env.outgoing),
  );
  return respondWithEvents(context, (stream) => {
    const id = request.threadId;
    if (!thread_id)
      stream.send({
        type: 'thread.created',
        thread: toThread({ id, title: titleOf(userItem.text), created_at: userItem.created_at }),
      });
    stream.send({ type: 'thread.item.done', item: toItems([userItem], id)[0] });
    const translate = translator(id, answerIdOf(userItem));
    return turn.run((event) => translate(event).forEach((each) => stream.send(each)));
  });
}

async function answer(
  dependencies: Dependencies,
  context: Context<Env>,
  { type, params }: z.output<typeof ChatKitRequest>,
): Promise<Response> {
  const { threads, chat, guard } = dependencies;
  const { principal } = context.var;
  if (!READING_TYPES.includes(type)) guard.require(principal, '*:write');
  switch (type) {
    case 'threads.create':
      return streamTurn(dependencies, context, params.input);
    case 'threads.add_user_message':
      return streamTurn(
        dependencies,
        context,
        params.input,
        (await threads.summary(params.thread_id, principal)).id,
      );
    case 'threads.get_by_id': {
      const thread = await threads.get(params.thread_id, principal);
      return context.json(toThread(thread, toItems(thread.items, thread.id)));
    }
    case 'threads.update':
      return context.json(toThread(await threads.rename(params.thread_id, params.title, principal)));
    case 'threads.delete':
      await chat.deleteThread(params.thread_id, principal);
      return context.json({});
    case 'threads.list': {
      const { data, has_more } = await threads.list(
        { ...params, limit: params.limit ?? DEFAULT_LIMIT },
        principal,
      );
      return context.json(
        pageOf(
          data.map((thread) => toThread(thread)),
          has_more,
        ),
      );
    }
    case 'items.list': {
      const oldestFirst = toItems((await threads.get(params.thread_id, principal)).items, params.thread_id);
      const items = params.order === 'asc' ? oldestFirst : oldestFirst.reverse();
      const start = items.findIndex(({ id }) => id === params.after) + 1;
      const end = start + (params.limit ?? DEFAULT_LIMIT);
      return context.json(pageOf(items.slice(start, end), end < items.length));
    }
    default:
      throw new AppError('invalid_input', `ChatKit's ${type} is not supported.`, { hint: UNSUPPORTED[type] });
  }
}

/** ChatKit's server protocol, over the same threads. Our page does not use its widget, which loads from OpenAI. */
export function addChatKitRoute(app: App, dependencies: Dependencies): void {
  app.openapi(chatKit, (context) => answer(dependencies, context, context.req.valid('json')));
}
