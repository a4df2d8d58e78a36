import { once } from 'node:events';
import http from 'node:http';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { parseJson } from '@quarterdeck/base';

/** With a timeout, it gives an idle connection up before the server does. */
const agent = new http.Agent({ keepAlive: true, timeout: 2000 });

/** `route` is written as `POST /runs`. Of an endless stream it gives the first part. */
export async function send(origin, route, token, body?) {
  const [method, path] = route.split(' ');
  // The matrix sends thousands of requests, and each would cost several times as much with `fetch`.
  const request = http.request(new URL(path, origin), {
    method,
    agent,
    headers: {
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      ...(token && { authorization: `Bearer ${token}` }),
    },
  });
  const sent = method === 'GET' ? '' : JSON.stringify(body ?? {});
  const [response] = await once(
    request.setHeader('content-length', Buffer.byteLength(sent)).end(sent),
    'response',
  );
  const isEndless = method === 'GET' && response.headers['content-type']?.includes('event-stream');
  let text = '';
  for await (const part of response.setEncoding('utf8')) {
    text += part;
    if (isEndless) break;
  }
  const json = parseJson([...text.matchAll(/^data: (.+)$/gm)].at(-1)?.[1] ?? text);
  return { status: response.statusCode, text, json };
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
