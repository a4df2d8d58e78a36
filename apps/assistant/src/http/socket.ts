import { randomUUID } from 'node:crypto';
import { type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { type Principal, watchAccess } from '@quarterdeck/auth';
import { AppError, isAppError, isRecord, readJson } from '@quarterdeck/base';
import { bearerToken, decodeMessage, MAX_REQUEST_BYTES } from '@quarterdeck/http';
import { MAX_UNREAD_BYTES } from '@quarterdeck/http/server';
import { type WebSocket, WebSocketServer } from 'ws';
import * as z from 'zod';
import { ApprovalBody, ChatBody } from '../chat/request.js';
import { accessEnded } from '../errors.js';
import { validate } from '../validation.js';
import type { Dependencies } from './dependencies.js';
import { renderError } from './errors.js';
import { openSocket } from './routes/chat.js';

const SocketApproval = ApprovalBody.extend({ approval_id: z.string() });

const PING_MS = 30_000;
const POLICY_VIOLATION = 1008;
/** A peer whose token has ended gets this long to answer our closing frame. */
const CLOSING_MS = 500;

/** A browser cannot set a header here, so it offers the protocols `bearer` and its token. */
function tokenOf({ headers }: IncomingMessage): string | undefined {
  return (
    bearerToken(headers.authorization) ??
    /^bearer\s*,\s*(\S+)$/.exec(headers['sec-websocket-protocol'] ?? '')?.[1]
  );
}

/** A frame is a JSON object, or else a message in plain text. */
function readFrame(bytes: Buffer): Record<string, unknown> {
  const text = decodeMessage(bytes, 'The message');
  try {
    const json = text.trimStart().startsWith('{') && readJson(text, 'The message');
    if (isRecord(json)) return json;
  } catch (error) {
    if (!isAppError(error) || error.reason !== 'not_json') throw error;
  }
  return { message: text };
}

/** A socket runs one turn at a time. A message that names no thread continues the one before. */
function serveSocket(socket: WebSocket, principal: Principal, dependencies: Dependencies): void {
  const { chat, approvals } = dependencies;
  let turn: AbortController | undefined;
  let thread_id: string | undefined;
  const send = (frame: object): void =>
    socket.bufferedAmount > MAX_UNREAD_BYTES ? socket.terminate() : socket.send(JSON.stringify(frame));

  const receive = async (bytes: Buffer, requestId: string): Promise<void> => {
    const frame = readFrame(bytes);
    if (frame.type === 'cancel') return turn?.abort();
    if (frame.type === 'approval') {
      const { approval_id, approved } = validate(SocketApproval, frame);
      return approvals.answer(approval_id, approved, principal);
    }
    if (turn)
      throw new AppError('conflict', 'This socket has a turn under way.', {
        hint: 'Wait for `done`, or send {"type":"cancel"}.',
        reason: 'thread_busy',
      });
    const body = validate(ChatBody, { thread_id, ...frame });
    turn = new AbortController();
    try {
      const accepted = await chat.accept(body, { principal, requestId }, turn.signal);
      thread_id = accepted.request.threadId;
      await accepted.run(send);
    } finally {
      turn = undefined;
    }
  };

  const refuse = (thrown: unknown, request_id: string, recoverable: boolean): void => {
    const { body } = renderError(thrown, { requestId: request_id, principal }, dependencies);
    const { error: message, error_code } = body;
    send({ event: 'error', data: { error_type: 'refused', message, recoverable, error_code, request_id } });
  };
  const stopWatching = watchAccess(principal, 'stream', (reason) => {
    turn?.abort(accessEnded(reason));
    refuse(reason, randomUUID(), false);
    socket.close(POLICY_VIOLATION);
    setTimeout(() => socket.terminate(), CLOSING_MS).unref();
  });

  let isAlive = true;
  // A peer that vanished never closes, and would keep its place for good.
  const pinging = setInterval(() => {
    if (!isAlive) socket.terminate();
    isAlive = false;
    socket.ping();
  }, PING_MS);
  socket
    .on('pong', () => (isAlive = true))
    .on('error', () => socket.terminate())
    .on('close', () => {
      clearInterval(pinging);
      stopWatching();
      turn?.abort();
    })
    .on('message', (data: Buffer) => {
      // A closing socket still delivers what its peer sends.
      if (socket.readyState !== socket.OPEN) return;
      const requestId = randomUUID();
      receive(data, requestId).catch((thrown: unknown) => refuse(thrown, requestId, true));
    });
}

/** Node hands every offer of an upgrade to the socket's listener, so the request is put back without it. */
function declineUpgrade(server: Server, request: IncomingMessage, connection: Duplex, head: Buffer): void {
  const headers = Object.entries(request.headersDistinct).flatMap(([name, values = []]) =>
    name === 'upgrade' ? [] : values.map((value) => `${name}: ${value}`),
  );
  const lines = [`${request.method} ${request.url} HTTP/${request.httpVersion}`, ...headers, '', ''];
  connection.unshift(Buffer.concat([Buffer.from(lines.join('\r\n'), 'latin1'), head]));
  server.emit('connection', connection);
}

/** Serves /ws/chat, and gives the function that closes every socket. */
export function serveSockets(server: Server, dependencies: Dependencies): () => void {
  const { guard, chat } = dependencies;
  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_REQUEST_BYTES,
    handleProtocols: (offered) => offered.has('bearer') && 'bearer',
  });
  server.on('upgrade', (request, connection, head) => {
    if (request.headers.upgrade?.toLowerCase() !== 'websocket')
      return declineUpgrade(server, request, connection, head);
    const accept = async (): Promise<void> => {
      guard.checkHostAndOrigin(request.headers);
      const principal = await guard.identify(tokenOf(request));
      if (!/^\/ws\/chat\/?(\?|$)/.test(request.url ?? ''))
        throw new AppError('not_found', 'There is no WebSocket here.', {
          hint: 'The WebSocket is at /ws/chat.',
        });
      guard.require(principal, openSocket['x-scope']);
      if (sockets.clients.size >= chat.capacity)
        throw new AppError(
          'unavailable',
          `${chat.capacity} sockets are open, which is the limit (MAX_CONCURRENT_CONNECTIONS).`,
          {
            hint: 'Close one, or try again shortly.',
            reason: 'too_many_connections',
          },
        );
      sockets.handleUpgrade(request, connection, head, (socket) =>
        serveSocket(socket, principal, dependencies),
      );
    };
    connection.on('error', () => connection.destroy());
    accept().catch((thrown: unknown) => {
      const { error, status, body } = renderError(thrown, { requestId: randomUUID() }, dependencies);
      const challenge = guard.challengeFor(error);
      const lines = [
        `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
        'content-type: application/json',
        'connection: close',
        ...(challenge ? [`www-authenticate: ${challenge}`] : []),
      ];
      connection.end([...lines, '', JSON.stringify(body)].join('\r\n'));
    });
  });
  return () => sockets.clients.forEach((socket) => socket.close(1001));
}
