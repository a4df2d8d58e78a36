import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type HttpBindings, serve } from '@hono/node-server';
import { getResponse, type RequestHandler } from 'msw';

export interface LoopbackServer {
  url: string;
  /** Every request so far, as "GET /path?query". */
  requests: string[];
  /** Puts handlers in front of the present ones. */
  use(...handlers: RequestHandler[]): void;
  /** Back to the first handlers, with no requests noted. */
  reset(): void;
  close(): Promise<void>;
}

/**
 * Serves msw handlers on a real port, since msw cannot intercept undici or another process.
 * Write their paths with a leading `*`. `HttpResponse.error()` drops the connection.
 */
export async function serveHandlers(...initial: RequestHandler[]): Promise<LoopbackServer> {
  let handlers = initial;
  const requests: string[] = [];
  const answer = async (incoming: Request, bindings: unknown): Promise<Response> => {
    const { url, method, headers, body } = incoming;
    requests.push(`${method} ${url.slice(new URL(url).origin.length)}`);
    const response = await getResponse(handlers, new Request(url, { method, headers, body, duplex: 'half' }));
    if (response?.type !== 'error') return response ?? new Response('no handler', { status: 501 });
    (bindings as HttpBindings).incoming.socket.destroy();
    return new Response();
  };
  const server = serve({
    hostname: '127.0.0.1',
    port: 0,
    overrideGlobalObjects: false,
    fetch: answer,
  }) as Server;
  await new Promise((resolve) => server.once('listening', resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    use: (...added) => void (handlers = [...added, ...handlers]),
    reset() {
      handlers = initial;
      requests.length = 0;
    },
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
