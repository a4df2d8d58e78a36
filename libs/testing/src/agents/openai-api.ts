import { randomUUID } from 'node:crypto';
import type { ModelApi } from './model-server.js';
import { eventStream, type ModelMessage, requestOf, type ToolCall } from './model.js';

type Content = string | { text?: string }[];

/** A tool, or a namespace of them. */
interface Tool {
  name?: string;
  tools?: Tool[];
}

interface Item {
  type?: string;
  role?: string;
  content?: Content;
  call_id?: string;
  name?: string;
  input?: string;
  arguments?: string;
  output?: Content;
  tools?: Tool[];
}

interface Body {
  model: string;
  input: Item[];
  tools?: Tool[];
  text?: { format?: unknown };
}

const textOf = (content: Content = ''): string =>
  typeof content === 'string' ? content : content.map(({ text }) => text).join('\n');

const namesOf = (tools: Tool[] = []): string[] =>
  tools.flatMap((tool) => (tool.tools ? namesOf(tool.tools) : (tool.name ?? [])));

function messageOf(item: Item, all: Item[]): ModelMessage[] {
  const { type = 'message', role, call_id } = item;
  if (type.endsWith('_call'))
    return [{ kind: 'call', tool: item.name, text: item.input ?? item.arguments ?? '' }];
  if (type.endsWith('_call_output')) {
    const tool = all.find((each) => each.call_id === call_id)?.name;
    return [{ kind: 'result', tool, text: textOf(item.output) }];
  }
  return type === 'message'
    ? [{ kind: role === 'assistant' ? 'model' : 'user', text: textOf(item.content) }]
    : [];
}

function callItem({ tool: name, args }: ToolCall): object {
  const call = { name, call_id: `call_${randomUUID()}` };
  return typeof args === 'string'
    ? { ...call, type: 'custom_tool_call', input: args }
    : { ...call, type: 'function_call', arguments: JSON.stringify(args) };
}

function textEvents(text: string): Parameters<typeof eventStream>[0] {
  const item = { type: 'message', id: `msg_${randomUUID()}`, role: 'assistant' };
  return [
    { type: 'response.output_item.added', item: { ...item, content: [] } },
    ...text.split(/(?<= )/).map((delta) => ({ type: 'response.output_text.delta', item_id: item.id, delta })),
    { type: 'response.output_item.done', item: { ...item, content: [{ type: 'output_text', text }] } },
  ];
}

/** OpenAI's Responses API. */
export const openAiApi: ModelApi = {
  route: '*/v1/responses',

  read(body) {
    const { model, input, tools = [] } = body as Body;
    return requestOf({
      model,
      body,
      messages: input.flatMap((item) => messageOf(item, input)),
      // Newer models get their tools in an item of the input.
      tools: namesOf([...tools, ...input.flatMap((item) => item.tools ?? [])]),
    });
  },

  isSideRequest: ({ tools, body }) => tools.length === 0 || Boolean((body as Body).text?.format),

  stream(reply, { input, cached, output }) {
    const id = `resp_${randomUUID()}`;
    const usage = {
      input_tokens: input,
      input_tokens_details: { cached_tokens: cached },
      output_tokens: output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input + output,
    };
    return eventStream([
      { type: 'response.created', response: { id } },
      ...(typeof reply === 'string'
        ? textEvents(reply)
        : [{ type: 'response.output_item.done', item: callItem(reply) }]),
      { type: 'response.completed', response: { id, usage } },
    ]);
  },

  errorBody: (status, message) => ({
    error: {
      message,
      ...(status === 429
        ? { type: 'tokens', code: 'rate_limit_exceeded' }
        : { type: 'invalid_request_error', code: null }),
    },
  }),
};
