import { STATUS_CODES, type IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Context } from 'hono';
import { WebSocketServer, type WebSocket } from 'ws';
import { Refusal } from './refusal.js';

interface Peer {
  send: (message: object) => void;
  onMessage: (listener: (text: string) => void) => void;
  onClose: (listener: () => void) => void;
}

export interface Bindings {
  incoming: IncomingMessage;
  /** Present on a request for a WebSocket. A route accepts it by setting `serve`. */
  upgrade?: { serve?: (peer: Peer) => void };
}

type App = (request: Request, bindings: Bindings) => Response | Promise<Response>;

const HEARTBEAT_MS = 15_000;

export function upgrade(c: Context<{ Bindings: Bindings }>, serve: (peer: Peer) => void): Response {
  if (!c.env.upgrade) throw new Refusal(426, 'This route needs a WebSocket.');
  c.env.upgrade.serve = serve;
  return c.body(null);
}

async function refuse(socket: Duplex, response: Response): Promise<void> {
  const body = await response.text();
  const head = [
    `HTTP/1.1 ${response.status} ${STATUS_CODES[response.status]}`,
    ...[...response.headers].map(([name, value]) => `${name}: ${value}`),
    `content-length: ${Buffer.byteLength(body)}`,
    'connection: close',
  ];
  socket.end(`${head.join('\r\n')}\r\n\r\n${body}`);
}

/** Passes upgrades through the app, so that they are recorded, authenticated and faulted like any request. */
export class Sockets {
  /** Sockets stay open but carry nothing, not even a pong, as behind a proxy that has lost them. */
  silent = false;
  private readonly server = new WebSocketServer({ noServer: true, autoPong: false });
  private readonly connections = new Set<Duplex>();

  constructor(private readonly app: App) {}

  get count(): number {
    return this.server.clients.size;
  }

  async handle(incoming: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    this.connections.add(socket);
    socket.on('error', () => socket.destroy()).on('close', () => this.connections.delete(socket));
    const headers = Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]);
    const bindings: Bindings = { incoming, upgrade: {} };
    const response = await this.app(new Request(`http://127.0.0.1${incoming.url}`, { headers }), bindings);
    const serve = bindings.upgrade?.serve;
    if (socket.destroyed) return;
    if (!serve) return refuse(socket, response);
    this.server.handleUpgrade(incoming, socket, head, (client) => serve(this.peerOf(client)));
  }

  drop(): void {
    for (const socket of this.connections) socket.destroy();
  }

  private peerOf(client: WebSocket): Peer {
    const unlessSilent = (action: () => void) => {
      if (!this.silent) action();
    };
    const heartbeat = setInterval(() => unlessSilent(() => client.ping()), HEARTBEAT_MS).unref();
    client
      .on('ping', (data) => unlessSilent(() => client.pong(data)))
      .on('error', () => client.terminate())
      .on('close', () => clearInterval(heartbeat));
    return {
      send: (message) => unlessSilent(() => client.send(`${JSON.stringify(message)}\n`)),
      onMessage: (listener) => client.on('message', (data: Buffer) => listener(data.toString())),
      onClose: (listener) => client.on('close', listener),
    };
  }
}
