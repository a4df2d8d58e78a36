import type { ChatEvent, ThreadItem, ThreadSummary } from '@quarterdeck/assistant-wire';
import type { Context } from 'hono';
import * as z from 'zod';
import type { Parts } from '../assistant.js';
import { parseBody } from '../chat/request.js';
import { answerIdOf, stamp } from '../chat/transcript.js';
import { titleOf } from '../threads/threads.js';
import { disconnection, type Env, readJson, streamEvents } from './exchange.js';

const Input = z.object({
  content: z.array(z.object({ text: z.string().optional() })),
  quoted_text: z.string().nullish(),
  inference_options: z.object({ model: z.string().nullish() }).nullish(),
});
const OfThread = z.object({ thread_id: z.string() });
const Paging = z.object({
  limit: z.int().min(1).max(10_000).nullish(),
  after: z.string().nullish(),
  order: z.enum(['asc', 'desc']).default('desc'),
});

export const ChatKitRequest = z.discriminatedUnion('type', [
  z.object({ type: z.literal('threads.create'), params: z.object({ input: Input }) }),
  z.object({ type: z.literal('threads.add_user_message'), params: OfThread.extend({ input: Input }) }),
  z.object({ type: z.literal('threads.get_by_id'), params: OfThread }),
  z.object({ type: z.literal('threads.delete'), params: OfThread }),
  z.object({ type: z.literal('threads.list'), params: Paging.prefault({}) }),
  z.object({ type: z.literal('items.list'), params: OfThread.extend(Paging.shape) }),
]);

const DEFAULT_LIMIT = 20;

type Item = { id: string } & Record<string, unknown>;
type Message = Extract<ThreadItem, { text: string }>;

const pageOf = (data: { id: string }[], has_more = false): object => ({
  data,
  has_more,
  after: has_more ? data.at(-1)?.id : null,
});

const toThread = (
  { id, title, created_at }: Omit<ThreadSummary, 'updated_at'>,
  items: Item[] = [],
): Item => ({
  id,
  title,
  created_at,
  status: { type: 'active' },
  metadata: {},
  items: pageOf(items),
});

/** A turn's text is stored in pieces between its tool calls, but was streamed as one message. */
function withAnswersJoined(items: ThreadItem[]): Message[] {
  const messages: Message[] = [];
  for (const item of items) {
    const last = messages.at(-1);
    if (item.type === 'assistant' && last?.type === 'assistant') last.text += `\n\n${item.text}`;
    else if (item.type === 'assistant' || item.type === 'user') messages.push({ ...item });
  }
  return messages;
}

/** ChatKit shows messages; tool calls reach it as progress. */
function toItems(items: ThreadItem[], thread_id: string): Item[] {
  return withAnswersJoined(items).map(({ id, created_at, type, text }): Item => {
    const base = { id, thread_id, created_at };
    return type === 'user'
      ? {
          ...base,
          type: 'user_message',
          content: [{ type: 'input_text', text }],
          attachments: [],
          inference_options: {},
        }
      : { ...base, type: 'assistant_message', content: [{ type: 'output_text', text, annotations: [] }] };
  });
}

function translator(threadId: string, answerId: string): (event: ChatEvent) => object[] {
  const message = { ...stamp(), id: answerId };
  const itemWith = (text: string): Item | undefined =>
    toItems([{ ...message, type: 'assistant', text }], threadId)[0];
  return ({ event, data }) => {
    switch (event) {
      case 'thinking':
        return [{ type: 'stream_options', stream_options: { allow_cancel: true } }];
      case 'tool_call':
        return [{ type: 'progress_update', text: data.result ?? `Calling ${data.tool_name}…` }];
      case 'approval_required':
        return [
          { type: 'progress_update', text: `Waiting for your approval. ${data.summary}` },
          { type: 'client_effect', name: event, data },
        ];
      case 'response_delta': {
        const update = {
          type: 'assistant_message.content_part.text_delta',
          content_index: 0,
          delta: data.delta,
        };
        const added =
          data.delta === data.accumulated ? [{ type: 'thread.item.added', item: itemWith('') }] : [];
        return [...added, { type: 'thread.item.updated', item_id: message.id, update }];
      }
      case 'error':
        return [{ type: 'error', code: 'custom', message: data.message, allow_retry: false }];
      case 'done':
        return data.final_output ? [{ type: 'thread.item.done', item: itemWith(data.final_output) }] : [];
    }
  };
}

async function streamTurn(
  { chat, gemini }: Parts,
  context: Context<Env>,
  input: z.output<typeof Input>,
  thread_id?: string,
): Promise<Response> {
  const message = [input.quoted_text && `"${input.quoted_text}"`, ...input.content.map(({ text }) => text)]
    .filter(Boolean)
    .join(' ');
  const escalate =
    (gemini.stronger !== undefined && input.inference_options?.model === gemini.stronger) || undefined;
  const { request, userItem, ...turn } = await chat.admit(
    { message, thread_id, escalate },
    context.var.requestId,
    disconnection(context),
  );
  return streamEvents(context, (send) => {
    const id = request.threadId;
    if (!thread_id)
      send({
        type: 'thread.created',
        thread: toThread({ id, title: titleOf(request.message), created_at: userItem.created_at }),
      });
    send({ type: 'thread.item.done', item: toItems([userItem], id)[0] });
    const translate = translator(id, answerIdOf(userItem));
    return turn.run((event) => translate(event).forEach((each) => send(each)));
  });
}

/** ChatKit's server protocol, over the same threads. */
export async function answerChatKit(parts: Parts, context: Context<Env>): Promise<Response> {
  const { threads, chat } = parts;
  const { type, params } = parseBody(ChatKitRequest, await readJson(context));
  switch (type) {
    case 'threads.create':
      return streamTurn(parts, context, params.input);
    case 'threads.add_user_message':
      return streamTurn(parts, context, params.input, (await threads.summary(params.thread_id)).id);
    case 'threads.get_by_id': {
      const thread = await threads.get(params.thread_id);
      return context.json(toThread(thread, toItems(thread.items, thread.id)));
    }
    case 'threads.delete':
      await chat.stop(params.thread_id);
      await threads.delete(params.thread_id);
      return context.json({});
    case 'threads.list': {
      const { data, has_more } = await threads.list({ ...params, limit: params.limit ?? DEFAULT_LIMIT });
      return context.json(
        pageOf(
          data.map((thread) => toThread(thread)),
          has_more,
        ),
      );
    }
    case 'items.list': {
      const oldestFirst = toItems((await threads.get(params.thread_id)).items, params.thread_id);
      const items = params.order === 'asc' ? oldestFirst : oldestFirst.reverse();
      const start = items.findIndex(({ id }) => id === params.after) + 1;
      const end = start + (params.limit ?? DEFAULT_LIMIT);
      return context.json(pageOf(items.slice(start, end), end < items.length));
    }
  }
}
