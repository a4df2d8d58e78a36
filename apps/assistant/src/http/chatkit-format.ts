// Our threads and events in ChatKit's shapes.
import type { ChatEvent, ThreadItem, ThreadSummary } from '@quarterdeck/assistant-wire';
import { stamp } from '../chat/transcript.js';

type Item = { id: string } & Record<string, unknown>;
type Message = Extract<ThreadItem, { text: string }>;

export const pageOf = (data: { id: string }[], has_more = false): object => ({
  data,
  has_more,
  after: has_more ? data.at(-1)?.id : null,
});

export const toThread = (
  { id, title, created_at }: Pick<ThreadSummary, 'id' | 'title' | 'created_at'>,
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
    if (item.type === 'assistant' && last?.type === 'assistant' && !item.report && !last.report)
      last.text += `\n\n${item.text}`;
    else if (item.type === 'assistant' || item.type === 'user') messages.push({ ...item });
  }
  return messages;
}

/** ChatKit shows messages; tool calls reach it as progress. */
export function toItems(items: ThreadItem[], thread_id: string): Item[] {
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

export function translator(threadId: string, answerId: string): (event: ChatEvent) => object[] {
  const message = { ...stamp(), id: answerId };
  const itemWith = (text: string): Item | undefined =>
    toItems([{ ...message, type: 'assistant', text }], threadId)[0];
  let isAdded = false;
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
        const added = isAdded ? [] : [{ type: 'thread.item.added', item: itemWith('') }];
        isAdded = true;
        return [...added, { type: 'thread.item.updated', item_id: message.id, update }];
      }
      case 'error':
        return [{ type: 'error', code: 'custom', message: data.message, allow_retry: false }];
      case 'done':
        return data.final_output ? [{ type: 'thread.item.done', item: itemWith(data.final_output) }] : [];
    }
  };
}
