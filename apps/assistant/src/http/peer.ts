import { randomUUID } from 'node:crypto';
import { type Principal, watchAccess } from '@quarterdeck/auth';
import type { ServiceContext } from '@quarterdeck/base';
import { MAX_UNREAD_BYTES } from '@quarterdeck/http/server';
import type { WebSocket } from 'ws';
import { accessEnded } from '../errors.js';
import { renderError } from './errors.js';

/** The other end of a WebSocket. */
export interface Peer {
  socket: WebSocket;
  principal: Principal;
  /** Aborts when the socket closes, or with the reason why its token has ended. */
  closed: AbortSignal;
  send: (frame: object) => void;
  /** Sends an error frame. */
  refuse: (thrown: unknown, requestId: string) => void;
}

const PING_MS = 30_000;
const POLICY_VIOLATION = 1008;
/** A peer whose token has ended gets this long to answer our closing frame. */
const CLOSING_MS = 500;

/** Keeps a socket open for as long as its peer answers, reads and has a valid token. */
export function peerOn(socket: WebSocket, principal: Principal, context: ServiceContext): Peer {
  const closing = new AbortController();
  const send = (frame: object): void =>
    socket.bufferedAmount > MAX_UNREAD_BYTES ? socket.terminate() : socket.send(JSON.stringify(frame));
  const refuse = (thrown: unknown, request_id: string, recoverable = true): void => {
    const { body } = renderError(thrown, { requestId: request_id, principal }, context);
    const { error: message, error_code } = body;
    send({ event: 'error', data: { error_type: 'refused', message, recoverable, error_code, request_id } });
  };
  const stopWatching = watchAccess(principal, 'stream', (reason) => {
    closing.abort(accessEnded(reason));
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
      closing.abort();
    });
  return { socket, principal, closed: closing.signal, send, refuse };
}
