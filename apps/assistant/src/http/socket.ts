import { randomUUID } from 'node:crypto';
import { type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { isRecord, parseJson } from '@quarterdeck/base';
import { bearerToken } from '@quarterdeck/http';
import { type WebSocket, WebSocketServer } from 'ws';
import * as z from 'zod';
import type { Parts } from '../assistant.js';
import { ApprovalBody, parseBody } from '../chat/request.js';
import { Refusal } from '../errors.js';
import { errorReply, MAX_UNREAD_BYTES } from './exchange.js';

const SocketApproval = ApprovalBody.extend({ approval_id: z.string() });

const PING_MS = 30_000;

/** A browser cannot set a header here, so it offers the protocols `bearer` and its token. */
function tokenOf({ headers }: IncomingMessage): string | undefined {
  return (
    bearerToken(headers.authorization) ??
    /^bearer\s*,\s*(\S+)$/.exec(headers['sec-websocket-protocol'] ?? '')?.[1]
  );
}

/** One turn at a time. Plain text goes on in the thread of the turn before. */
function converse(socket: WebSocket, { chat, approvals, logger }: Parts): void {
  let turn: AbortController | undefined;
  let thread_id: string | undefined;
  const send = (frame: object): void =>
    socket.bufferedAmount > MAX_UNREAD_BYTES ? socket.terminate() : socket.send(JSON.stringify(frame));

  const receive = async (text: string, requestId: string): Promise<void> => {
    const json = parseJson(text);
    const frame = isRecord(json) ? json : { message: text };
    if (frame.type === 'cancel') return turn?.abort();
    if (frame.type === 'approval') {
      const { approval_id, approved } = parseBody(SocketApproval, frame);
      return approvals.answer(approval_id, approved);
    }
    if (turn)
      throw new Refusal(
        409,
        'THREAD_BUSY',
        'This socket has a turn under way. Wait for `done`, or send {"type":"cancel"}.',
      );
    turn = new AbortController();
    try {
      const admitted = await chat.admit({ thread_id, ...frame }, requestId, turn.signal);
      thread_id = admitted.request.threadId;
      await admitted.run(send);
    } finally {
      turn = undefined;
    }
  };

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
      turn?.abort();
    })
    .on('message', (data: Buffer) => {
      const request_id = randomUUID();
      receive(data.toString(), request_id).catch((error: unknown) => {
        if (!(error instanceof Refusal)) return logger.error('request failed', { request_id, error });
        send({
          event: 'error',
          data: {
            error_type: 'refused',
            message: error.message,
            recoverable: true,
            error_code: error.code,
            request_id,
          },
        });
      });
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
export function serveSockets(server: Server, parts: Parts): () => void {
  const { door, chat } = parts;
  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: 4 * 1024 * 1024,
    handleProtocols: (offered) => offered.has('bearer') && 'bearer',
  });
  server.on('upgrade', (request, connection, head) => {
    if (request.headers.upgrade?.toLowerCase() !== 'websocket')
      return declineUpgrade(server, request, connection, head);
    const accept = async (): Promise<void> => {
      door.checkPlace(request.headers);
      await door.checkToken(tokenOf(request));
      if (!/^\/ws\/chat\/?(\?|$)/.test(request.url ?? ''))
        throw new Refusal(404, 'NOT_FOUND', 'The WebSocket is at /ws/chat.');
      if (sockets.clients.size >= chat.capacity)
        throw new Refusal(
          503,
          'TOO_MANY_CONNECTIONS',
          `${chat.capacity} sockets are open, which is the limit (MAX_CONCURRENT_CONNECTIONS).`,
        );
      sockets.handleUpgrade(request, connection, head, (socket) => converse(socket, parts));
    };
    connection.on('error', () => connection.destroy());
    accept().catch((error: unknown) => {
      if (!(error instanceof Refusal)) return connection.destroy();
      const statusLine = `HTTP/1.1 ${error.status} ${STATUS_CODES[error.status]}`;
      return connection.end(
        `${statusLine}\r\ncontent-type: application/json\r\nconnection: close\r\n\r\n${JSON.stringify(errorReply(error, randomUUID()))}`,
      );
    });
  });
  return () => sockets.clients.forEach((socket) => socket.close(1001));
}
