import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { parseJson } from '@quarterdeck/base';

/** `route` is written as `POST /runs`. Of an endless stream it gives the first part. */
export async function send(origin, route, token, body?) {
  const [method, path] = route.split(' ');
  const response = await fetch(new URL(path, origin), {
    method,
    body: method === 'GET' ? undefined : JSON.stringify(body ?? {}),
    headers: {
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      ...(token && { authorization: `Bearer ${token}` }),
    },
  });
  const isEndless = method === 'GET' && response.headers.get('content-type')?.includes('event-stream');
  let text = '';
  for await (const part of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += part;
    if (isEndless) break;
  }
  const json = parseJson([...text.matchAll(/^data: (.+)$/gm)].at(-1)?.[1] ?? text);
  return { status: response.status, text, json };
}

/** The data of each event of a chat turn, as it comes. */
export async function* chatEvents(origin, token, message) {
  const response = await fetch(`${origin}/chat/stream`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify({ message }),
  });
  for await (const line of createInterface(Readable.fromWeb(response.body)))
    if (line.startsWith('data:')) yield JSON.parse(line.slice(5));
}

export const rpc = (url, token, method, params = {}) =>
  send(url, 'POST /mcp', token, { jsonrpc: '2.0', id: 1, method, params });

export async function callTool(url, token, name, args) {
  const reply = await rpc(url, token, 'tools/call', { name, arguments: args });
  return { ...reply, envelope: reply.json?.result?.structuredContent };
}

export async function callThroughAssistant(url, token, server, name, args) {
  const reply = await send(url, `POST /api/tools/${server}-mcp/${name}`, token, args);
  return { ...reply, envelope: reply.status === 200 ? reply.json : undefined };
}

/** Whether a request got past its guard. A server's own fault proves nothing either way. */
export function outcomeOf({ status, json, envelope }) {
  // The coordinator's protocol answers a bad token with 403.
  if (status === 401 || json?.error?.code === 'authentication') return 'unknown';
  if (status === 403 || envelope?.error?.code === 'forbidden') return 'forbidden';
  return status >= 500 ? `status ${status}` : 'let in';
}
