import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { isRecord, parseJson } from '@quarterdeck/base';
import { HttpClient } from '@quarterdeck/http';
import { WebSocketServer } from 'ws';

const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi;
const TIME = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/;
/** Coder's own vocabulary. Every other text may be the user's. */
const ENUMS =
  /^(status|state|lifecycle_state|transition|health|type|role|kind|error_code|log_level|level|transport|pull_request_state)$/;
/** Maps whose keys are the user's too. */
const MAPS = /^(environment_variables|labels|tags|args|result|metadata)$/;
/** The fixed parts of Coder's routes. Any other part may be a name. */
const ROUTE_WORDS = new Set(
  `api v2 experimental users me organizations members workspace-quota authcheck templates templateversions presets
  rich-parameters workspace workspaces builds workspacebuilds workspaceagents cancel logs chats models model-configs
  by-workspace watch messages queue interrupt diff cost files stream git tasks send apps status message`.split(
    /\s+/,
  ),
);
const PLAIN_QUERY = /^(\d*|true|false|owner:me|owner:me status:unknown)$/;

/** Keeps shapes, states, times and which ids are equal, and nothing that a person or a template wrote. */
function createRedactor() {
  const ids = new Map();
  const renumber = (text) =>
    text.replace(UUID, (id) => {
      if (/^[0-]+$/.test(id)) return id;
      if (!ids.has(id)) ids.set(id, `00000000-0000-4000-8000-${String(ids.size + 1).padStart(12, '0')}`);
      return ids.get(id);
    });
  const body = (value, key = '') => {
    if (Array.isArray(value)) return value.map((item) => body(item, key));
    if (isRecord(value))
      return MAPS.test(key)
        ? {}
        : Object.fromEntries(Object.entries(value).map(([name, item]) => [renumber(name), body(item, name)]));
    if (typeof value !== 'string' || TIME.test(value) || (ENUMS.test(key) && /^[\w-]{1,30}$/.test(value)))
      return value;
    return value.replace(UUID, '') === '' ? renumber(value) : 'redacted';
  };
  const part = (text) => (ROUTE_WORDS.has(text) || /^\d*$/.test(text) ? text : body(text));
  const path = (text) => {
    const { pathname, searchParams } = new URL(text, 'http://recorder');
    const query = [...searchParams].map(([key, value]) => [
      key,
      PLAIN_QUERY.test(value) ? value : body(value),
    ]);
    const route = pathname
      .split('/')
      // A workspace can be named like a part of a route.
      .map((text, index, all) => (all[index - 1] === 'workspace' ? 'redacted' : part(text)))
      .join('/');
    return query.length > 0 ? `${route}?${new URLSearchParams(query)}` : route;
  };
  return { body, path };
}

/** A proxy on loopback that appends each of Coder's answers and socket messages, redacted, to a file of JSON lines. */
export async function startRecorder({ url, network, file }) {
  // A file that cannot be written must fail now, and not as a lost answer to a creation.
  fs.appendFileSync(file, '');
  const coder = new HttpClient({
    name: 'Coder',
    baseUrl: url,
    network,
    timeoutMs: 60_000,
    unavailableHint: 'Check CODER_URL.',
    retry: { attempts: 1, initialDelayMs: 0 },
  });
  const redact = createRedactor();
  const record = (line) => fs.appendFileSync(file, `${JSON.stringify(line)}\n`);
  const relay = async (request, response) => {
    const { method, url: path, headers } = request;
    const sent = (await buffer(request)).toString() || undefined;
    const answer = await coder.request({
      method,
      path,
      body: sent,
      headers: {
        'coder-session-token': headers['coder-session-token'],
        'content-type': headers['content-type'],
      },
    });
    record({
      method,
      path: redact.path(path),
      status: answer.status,
      version: answer.header('x-coder-build-version'),
      // Even the keys in a chat's file are its author's.
      body: path.includes('/files/') ? 'redacted' : redact.body(answer.json()),
    });
    for (const name of ['content-type', 'location', 'retry-after', 'x-coder-build-version'])
      if (answer.header(name)) response.setHeader(name, answer.header(name));
    response.writeHead(answer.status).end(answer.body);
  };
  const sockets = new WebSocketServer({ noServer: true });
  const closing = new AbortController();
  /** Coder's end opens first, so that the client meets a refusal as it would without the recorder. */
  const relaySocket = async (request, connection, head) => {
    const line = { method: 'GET', path: redact.path(request.url) };
    const ended = new AbortController();
    const end = () => ended.abort();
    closing.signal.addEventListener('abort', end, { signal: ended.signal });
    connection.on('error', end).on('close', end);
    const early = [];
    let deliver = (text) => void early.push(text);
    const upstream = await coder.openSocket({
      path: request.url,
      headers: { 'coder-session-token': request.headers['coder-session-token'] },
      signal: ended.signal,
      onMessage(text) {
        if (ended.signal.aborted) return;
        record({ ...line, socket: 'message', body: redact.body(parseJson(text)) });
        deliver(text);
      },
    });
    if (ended.signal.aborted) return connection.destroy();
    record({ ...line, socket: upstream ? 'opened' : 'refused' });
    if (!upstream) return connection.end('HTTP/1.1 502 Bad Gateway\r\nConnection: close\r\n\r\n');
    sockets.handleUpgrade(request, connection, head, (client) => {
      deliver = (text) => client.send(text);
      early.forEach(deliver);
      client.on('error', end).on('message', (data) => upstream.send(data.toString()));
      void upstream.closed.then(() => client.close());
    });
  };
  const server = http.createServer((request, response) =>
    relay(request, response).catch(() => response.destroy()),
  );
  server.on('upgrade', (request, connection, head) =>
    relaySocket(request, connection, head).catch(() => connection.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    async close() {
      closing.abort();
      for (const client of sockets.clients) client.terminate();
      await coder.close();
      server.close();
    },
  };
}
