import { randomUUID } from 'node:crypto';
import { type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { AppError } from '@quarterdeck/base';
import { bearerToken, MAX_REQUEST_BYTES } from '@quarterdeck/http';
import { WebSocketServer } from 'ws';
import { followThread } from '../threads/feed.js';
import { serveChat } from './chat-socket.js';
import type { Dependencies } from './dependencies.js';
import { renderError } from './errors.js';
import { type Peer, peerOn } from './peer.js';
import { openSocket } from './routes/chat.js';
import { followThreadRoute } from './routes/threads.js';

/**
 * A follower costs next to nothing while its thread is quiet, and every open tab is one.
 * @limit WebSockets that follow threads, as a multiple of MAX_CONCURRENT_CONNECTIONS. The next gets 503.
 */
const FOLLOWERS_PER_TURN = 10;
const TRY_AGAIN_LATER = 1013;

/** A browser cannot set a header here, so it offers the protocols `bearer` and its token. */
function tokenOf({ headers }: IncomingMessage): string | undefined {
  return (
    bearerToken(headers.authorization) ??
    /^bearer\s*,\s*(\S+)$/.exec(headers['sec-websocket-protocol'] ?? '')?.[1]
  );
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

/** Sends a thread and its changes. A follower that loses its socket opens another, and gets the thread anew. */
async function serveThread(peer: Peer, threadId: string, { threads }: Dependencies): Promise<void> {
  try {
    for await (const event of followThread(threads, threadId, peer.principal, peer.closed)) peer.send(event);
    peer.socket.close();
  } catch (thrown) {
    peer.refuse(thrown, randomUUID());
    peer.socket.close(TRY_AGAIN_LATER);
  }
}

function threadIdIn(url: string): string | undefined {
  const [, encoded] = /^\/ws\/threads\/([^/?]+)\/?(\?|$)/.exec(url) ?? [];
  try {
    return encoded && decodeURIComponent(encoded);
  } catch {
    return undefined;
  }
}

/** Serves /ws/chat and /ws/threads/{id}, and gives the function that closes every socket. */
export function serveSockets(server: Server, dependencies: Dependencies): () => void {
  const { guard, chat } = dependencies;
  const newPool = (): WebSocketServer =>
    new WebSocketServer({
      noServer: true,
      maxPayload: MAX_REQUEST_BYTES,
      handleProtocols: (offered) => offered.has('bearer') && 'bearer',
    });
  const chats = { pool: newPool(), limit: chat.capacity, rule: openSocket['x-scope'] };
  const followers = {
    pool: newPool(),
    limit: chat.capacity * FOLLOWERS_PER_TURN,
    rule: followThreadRoute['x-scope'],
  };
  server.on('upgrade', (request, connection, head) => {
    if (request.headers.upgrade?.toLowerCase() !== 'websocket')
      return declineUpgrade(server, request, connection, head);
    const accept = async (): Promise<void> => {
      guard.checkHostAndOrigin(request.headers);
      const principal = await guard.identify(tokenOf(request));
      const { url = '' } = request;
      const threadId = threadIdIn(url);
      if (!threadId && !/^\/ws\/chat\/?(\?|$)/.test(url))
        throw new AppError('not_found', 'There is no WebSocket here.', {
          hint: 'The WebSockets are at /ws/chat and /ws/threads/{id}.',
        });
      const { pool, limit, rule } = threadId ? followers : chats;
      guard.require(principal, rule);
      if (pool.clients.size >= limit)
        throw new AppError(
          'unavailable',
          `${limit} sockets are open, which is the limit (MAX_CONCURRENT_CONNECTIONS).`,
          {
            hint: 'Close one, or try again shortly.',
            reason: 'too_many_connections',
          },
        );
      pool.handleUpgrade(request, connection, head, (socket) => {
        const peer = peerOn(socket, principal, dependencies);
        if (threadId) void serveThread(peer, threadId, dependencies);
        else serveChat(peer, dependencies);
      });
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
  return () => [...chats.pool.clients, ...followers.pool.clients].forEach((socket) => socket.close(1001));
}
