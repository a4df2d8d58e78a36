import { randomUUID } from 'node:crypto';
import type { ModelApi } from './model-server.js';
import { eventStream, type ModelMessage, requestOf } from './model.js';

interface Block {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  input?: unknown;
  tool_use_id?: string;
  content?: string | Block[];
}

interface Body {
  model: string;
  messages: { role: string; content: string | Block[] }[];
  tools?: { name: string }[];
}

const blocksOf = (content: string | Block[] = []): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

function messagesOf({ messages }: Body): ModelMessage[] {
  const blocks = messages.flatMap(({ role, content }) =>
    blocksOf(content).map((each) => ({ ...each, role })),
  );
  return blocks.map(({ role, type, text = '', name, input, tool_use_id, content }) => {
    if (type === 'tool_use') return { kind: 'call', tool: name, text: JSON.stringify(input) };
    if (type !== 'tool_result') return { kind: role === 'assistant' ? 'model' : 'user', text };
    const texts = blocksOf(content).map((block) => block.text);
    return {
      kind: 'result',
      tool: blocks.find(({ id }) => id === tool_use_id)?.name,
      text: texts.join('\n'),
    };
  });
}

const newId = (prefix: string): string => `${prefix}_${randomUUID().replaceAll('-', '')}`;

/** Anthropic's Messages API. */
export const anthropicApi: ModelApi = {
  route: '*/v1/messages',

  read(body) {
    const { model, tools = [] } = body as Body;
    return requestOf({
      model,
      body,
      messages: messagesOf(body as Body),
      tools: tools.map(({ name }) => name),
    });
  },

  isSideRequest: ({ tools }) => tools.length === 0,

  stream(reply, { input, cached, output }, { model }) {
    const isText = typeof reply === 'string';
    const usage = {
      input_tokens: input - cached,
      cache_read_input_tokens: cached,
      cache_creation_input_tokens: 0,
    };
    const block = isText
      ? { type: 'text', text: '' }
      : { type: 'tool_use', id: newId('toolu'), name: reply.tool, input: {} };
    const deltas = isText
      ? reply.split(/(?<= )/).map((text) => ({ type: 'text_delta', text }))
      : [{ type: 'input_json_delta', partial_json: JSON.stringify(reply.args) }];
    const message = { id: newId('msg'), type: 'message', role: 'assistant', model, content: [] };
    return eventStream([
      { type: 'message_start', message: { ...message, usage: { ...usage, output_tokens: 0 } } },
      { type: 'content_block_start', index: 0, content_block: block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index: 0, delta })),
      { type: 'content_block_stop', index: 0 },
      {
        type: 'message_delta',
        delta: { stop_reason: isText ? 'end_turn' : 'tool_use', stop_sequence: null },
        usage: { ...usage, output_tokens: output },
      },
      { type: 'message_stop' },
    ]);
  },

  errorBody: (status, message) => ({
    type: 'error',
    error: { type: status === 429 ? 'rate_limit_error' : 'invalid_request_error', message },
  }),
};
