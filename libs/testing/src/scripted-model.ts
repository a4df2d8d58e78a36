import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { isRecord } from '@quarterdeck/base';

interface Message {
  role: string;
  content: string | null;
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string }; extra_content?: unknown }[];
}

export interface CompletionRequest {
  model: string;
  messages: Message[];
  tools?: { function: { name: string; parameters?: object } }[];
  last: Message;
  headers: http.IncomingHttpHeaders;
  /** Resolves when the caller hangs up or the reply has ended. */
  closed: Promise<unknown>;
}

/** A promise among the pieces holds the stream until it resolves. */
type Piece = string | Promise<unknown> | { delta?: object; finish_reason?: string };

export type Completion =
  /** Text, which ends the turn. */
  | string
  /** Calls as Gemini sends them: all at index 0, without ids, the first one signed, and ending in "stop". `after` is text before them. */
  | { calls: [name: string, args: object][]; after?: string }
  /** The stream piece by piece. Without a `finish_reason` it is a cut one. */
  | { pieces: Piece[] }
  /** An error in Gemini's array shape. */
  | { status: number; message: string; details?: object[] };

export interface ScriptedModel {
  url: string;
  /** The settings that point the assistant at it. */
  env: Record<string, string>;
  requests: CompletionRequest[];
  close: () => Promise<void>;
}

export const SIGNATURE = { google: { thought_signature: 'c2lnbmVk' } };

const KNOWN_FIELDS = ['model', 'messages', 'tools', 'stream', 'stream_options', 'reasoning_effort'];
const MESSAGE_FIELDS = ['role', 'content', 'tool_calls', 'tool_call_id'];
const REFUSED_IN_SCHEMAS =
  /"(\$schema|\$ref|additionalProperties|propertyNames|exclusiveM\w+|anyOf|strict)":|"type":\[|"format":"(?!date-time|enum)/;

/** What Gemini is reported to answer with 400. */
function complaintAbout(body: Pick<CompletionRequest, 'messages' | 'tools'>): string | undefined {
  const { messages, tools = [] } = body;
  const unknown =
    Object.keys(body).find((key) => !KNOWN_FIELDS.includes(key)) ??
    messages.flatMap(Object.keys).find((key) => !MESSAGE_FIELDS.includes(key));
  const ids = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
  const answered = messages.flatMap(({ tool_call_id }) => tool_call_id ?? []);
  if (unknown) return `Unknown name "${unknown}".`;
  if (REFUSED_IN_SCHEMAS.test(JSON.stringify(tools))) return 'A schema has a keyword that is not supported.';
  if (messages.at(-1)?.role === 'assistant') return 'The history ends with a model turn.';
  if (new Set(ids.filter(Boolean)).size < ids.length || ids.sort().join() !== answered.sort().join())
    return 'Calls and results do not pair up.';
  const isUnsigned = ({ tool_calls }: Message): boolean =>
    tool_calls !== undefined && JSON.stringify(tool_calls[0]?.extra_content) !== JSON.stringify(SIGNATURE);
  return messages.some(isUnsigned) ? 'A function call is missing a thought_signature.' : undefined;
}

function piecesOf(completion: Exclude<Completion, { status: number }>): Piece[] {
  if (typeof completion === 'string') return [...completion.split(/(?<= )/), { finish_reason: 'stop' }];
  if ('pieces' in completion) return completion.pieces;
  const calls = completion.calls.map(([name, args], place) => ({
    delta: {
      tool_calls: [
        {
          index: 0,
          id: '',
          type: 'function',
          function: { name, arguments: JSON.stringify(args) },
          ...(place === 0 && { extra_content: SIGNATURE }),
        },
      ],
    },
  }));
  return [...(completion.after ? [completion.after] : []), ...calls, { finish_reason: 'stop' }];
}

/** Gemini's OpenAI-compatible address on loopback, with its reported quirks and its strictness. */
export async function startScriptedModel(
  script: (request: CompletionRequest) => Completion | Promise<Completion>,
): Promise<ScriptedModel> {
  const requests: CompletionRequest[] = [];
  const answer = async (incoming: http.IncomingMessage, response: http.ServerResponse): Promise<unknown> => {
    const body = (await json(incoming)) as CompletionRequest;
    const request = {
      ...body,
      last: body.messages.at(-1)!,
      headers: incoming.headers,
      closed: once(response, 'close'),
    };
    requests.push(request);
    const complaint = complaintAbout(body);
    const completion = complaint ? { status: 400, message: complaint } : await script(request);
    if (isRecord(completion) && 'status' in completion) {
      const { status: code, ...error } = completion;
      return response
        .writeHead(code, { 'content-type': 'application/json' })
        .end(JSON.stringify([{ error: { code, ...error } }]));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const piece of piecesOf(completion)) {
      if (piece instanceof Promise) await piece;
      else
        response.write(
          `data: ${JSON.stringify({ choices: [{ index: 0, ...(typeof piece === 'string' ? { delta: { content: piece } } : piece) }] })}\n\n`,
        );
    }
    return response.end('data: [DONE]\n\n');
  };
  const server = http.createServer(
    (request, response) => void answer(request, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1beta/openai/`;
  return {
    url,
    env: { GEMINI_BASE_URL: url, GEMINI_API_KEY: 'dummy-gemini-key' },
    requests,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
