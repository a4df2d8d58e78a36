// A sandbox has no network but its own loopback. The runner holds the sockets that listen there: a proxy for
// the allowed hosts, and one port for each allowed port of this machine.
import { setMaxListeners } from 'node:events';
import http from 'node:http';
import type net from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf } from '@quarterdeck/base';
import {
  allowsHost,
  hostRulesOf,
  isLocalHost,
  LOWEST_LOCAL_PORT,
  parseHostRule,
} from '@quarterdeck/coordinator-protocol';
import { connectDirectly, openTunnel, proxyFor, requestTo, type Target } from './dial.js';
import type { Machine } from './machine.js';

const FIRST_PROXY_PORT = 3128;
/**
 * Each costs the runner two descriptors.
 * @limit The open connections to each of a sandbox's ports, its proxy's included. Further ones are dropped.
 */
const MAX_CONNECTIONS = 256;
const ignore = (): undefined => undefined;

function join(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.on('error', () => to.destroy()).on('close', () => from.readableEnded || to.destroy());
    from.pipe(to);
  }
}

/** Undefined unless the text is a host with a port. */
function targetOf(authority: string): Target | undefined {
  const rule = parseHostRule(authority);
  return rule?.ports.length === 1 && !rule.isWildcard ? { host: rule.host, port: rule.ports[0]! } : undefined;
}

/** The network of one sandboxed program. */
export class Gateway {
  readonly proxyPort: number;
  private readonly forwarded = new Map<number, string>();
  private readonly listeners: net.Server[] = [];
  private readonly sockets = new Set<Duplex>();
  private readonly closing = new AbortController();
  private readonly proxy = http
    .createServer((request, response) => this.forward(request, response))
    .on('connect', (request, socket, head) => void this.tunnel(request.url ?? '', socket, head));

  constructor(
    private readonly allow: string[],
    private readonly proxies: Machine['proxies'],
    private readonly onBlocked: (rule: string) => void,
  ) {
    setMaxListeners(0, this.closing.signal);
    for (const { host, ports } of hostRulesOf(allow))
      for (const port of ports)
        if (isLocalHost(host) && port >= LOWEST_LOCAL_PORT) this.forwarded.set(port, host);
    this.proxyPort = FIRST_PROXY_PORT;
    while (this.forwarded.has(this.proxyPort)) this.proxyPort++;
  }

  /** What must listen inside. */
  get ports(): number[] {
    return [this.proxyPort, ...this.forwarded.keys()];
  }

  /** Takes over a socket that listens inside. */
  serve(port: number, listener: net.Server): void {
    if (this.closing.signal.aborted) return void listener.close();
    this.listeners.push(listener);
    listener.maxConnections = MAX_CONNECTIONS;
    listener.on('error', ignore).on('connection', (socket) => {
      socket.allowHalfOpen = true;
      this.track(socket.setNoDelay());
      const host = this.forwarded.get(port);
      if (host) join(socket, this.track(connectDirectly({ host, port })));
      else this.proxy.emit('connection', socket);
    });
  }

  close(): void {
    this.closing.abort();
    for (const listener of this.listeners.splice(0)) listener.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private track<Socket extends Duplex>(socket: Socket): Socket {
    this.sockets.add(socket);
    return socket.on('error', ignore).once('close', () => this.sockets.delete(socket));
  }

  /** The target, or the text of the refusal. */
  private admit(authority: string): Target | string {
    const target = targetOf(authority);
    if (!target) return 'The sandbox reaches only host names and IPv4 addresses, over HTTP or CONNECT.\n';
    const { host, port } = target;
    if (allowsHost(this.allow, host, port)) return target;
    const rule = allowsHost([host], host, port) ? host : `${host}:${port}`;
    this.onBlocked(rule);
    return `The sandbox does not allow ${rule}. A person can add it to sandbox.allow.\n`;
  }

  private async tunnel(authority: string, socket: Duplex, head: Buffer): Promise<void> {
    const refuse = (status: string, text: string): void =>
      void socket.resume().end(`HTTP/1.1 ${status}\r\nconnection: close\r\n\r\n${text}`);
    const target = this.admit(authority);
    if (typeof target === 'string') return refuse('403 Forbidden', target);
    try {
      const outside = this.track(await openTunnel(target, this.proxies, this.closing.signal));
      if (socket.destroyed) return void outside.destroy();
      socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
      outside.write(head);
      join(socket, outside);
    } catch (error) {
      refuse('502 Bad Gateway', `${authority} could not be reached: ${messageOf(error)}.\n`);
    }
  }

  private forward(request: http.IncomingMessage, response: http.ServerResponse): void {
    const url = URL.canParse(request.url ?? '') ? new URL(request.url!) : undefined;
    const target = this.admit(url?.protocol === 'http:' ? `${url.hostname}:${url.port || 80}` : '');
    if (!url || typeof target === 'string') return void response.writeHead(403).end(target);
    const fail = (error: unknown): void => {
      if (response.headersSent) response.destroy();
      else response.writeHead(502).end(`${url.host} could not be reached: ${messageOf(error)}.\n`);
    };
    const { 'proxy-authorization': _login, 'proxy-connection': _reuse, ...sent } = request.headers;
    // With a Host of its own choice, it could reach another site at the same address.
    const options = { method: request.method, headers: { ...sent, host: url.host, connection: 'close' } };
    const path = url.pathname + url.search;
    // Node throws on some of what its own parser lets through, and the sender is not to be trusted.
    try {
      const proxy = proxyFor(target, false, this.proxies);
      const onward = proxy
        ? requestTo(proxy, { ...options, path: url.origin + path })
        : http.request({ ...options, path, createConnection: () => connectDirectly(target) });
      onward.on('error', fail).on('response', (answer) => {
        try {
          pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), ignore);
        } catch {
          response.destroy();
        }
      });
      response.once('close', () => onward.destroy());
      request.pipe(onward);
    } catch (error) {
      fail(error);
    }
  }
}
