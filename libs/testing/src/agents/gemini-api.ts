import { HttpResponse } from 'msw';
import type { ModelApi } from './model-server.js';
import { type ModelMessage, requestOf } from './model.js';

interface Part {
  text?: string;
  functionCall?: { name: string; args: unknown };
  functionResponse?: { name: string; response: unknown };
}

interface Body {
  contents: { role: 'user' | 'model'; parts: Part[] }[];
  tools?: { functionDeclarations?: { name: string }[] }[];
}

function messageOf(
  role: 'user' | 'model',
  { text = '', functionCall, functionResponse }: Part,
): ModelMessage {
  if (functionCall) return { kind: 'call', tool: functionCall.name, text: JSON.stringify(functionCall.args) };
  if (!functionResponse) return { kind: role, text };
  return { kind: 'result', tool: functionResponse.name, text: JSON.stringify(functionResponse.response) };
}

/** Google's Gemini API. The `text` of a tool's result is JSON. */
export const geminiApi: ModelApi = {
  route: /:streamGenerateContent/,

  read(body, { pathname }) {
    const { contents, tools = [] } = body as Body;
    return requestOf({
      model: /([^/]+):\w+$/.exec(pathname)?.[1] ?? '',
      body,
      messages: contents.flatMap(({ role, parts }) => parts.map((part) => messageOf(role, part))),
      tools: tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
    });
  },

  // Those go to another route.
  isSideRequest: () => false,

  stream(reply, { input, cached, output }) {
    const part: Part =
      typeof reply === 'string' ? { text: reply } : { functionCall: { name: reply.tool, args: reply.args } };
    const chunk = {
      candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }],
      usageMetadata: {
        promptTokenCount: input,
        ...(cached > 0 && { cachedContentTokenCount: cached }),
        candidatesTokenCount: output,
        totalTokenCount: input + output,
      },
    };
    return new HttpResponse(`data: ${JSON.stringify(chunk)}\n\n`, {
      headers: { 'content-type': 'text/event-stream' },
    });
  },

  errorBody: (code, message) => ({
    error: { code, message, ...(code === 429 && { status: 'RESOURCE_EXHAUSTED' }) },
  }),
};
