import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { AppError, systemCode, waitAtMost } from '@quarterdeck/base';

export interface Listener {
  /** Such as http://127.0.0.1:8002. */
  origin: string;
  port: number;
  server: Server;
  /** Stops accepting at once. Replies under way get `graceMs` from when `drained` settles. */
  close(drained?: Promise<unknown>, graceMs?: number): Promise<void>;
}

const BIND_PROBLEMS: Record<string, string> = {
  EADDRINUSE: 'the port is in use',
  EACCES: 'this user may not use the port',
  EADDRNOTAVAIL: 'this machine has no such address',
  ENOTFOUND: 'the host name is unknown',
};

/** Serves a hono app's `fetch`, or explains why the address cannot be had. */
export async function listen(
  fetch: Parameters<typeof getRequestListener>[0],
  { host, port }: { host: string; port: number },
): Promise<Listener> {
  // As from `--host "$UNSET"`. Node would bind every address.
  if (host === '')
    throw new AppError('invalid_input', 'The host to bind is empty.', {
      hint: 'Give --host an address, or leave it out for 127.0.0.1.',
    });
  const handle = getRequestListener(fetch, { overrideGlobalObjects: false });
  // Longer than clients keep an idle connection, so that it is never closed under a request of theirs.
  const server = createServer(
    { keepAliveTimeout: 65_000 },
    (request, response) => void handle(request, response),
  );
  await new Promise<void>((resolve, reject) =>
    server.once('error', reject).listen(port, host, resolve),
  ).catch((cause: unknown) => {
    const code = systemCode(cause) ?? 'unknown cause';
    throw new AppError('conflict', `Cannot listen on ${host}:${port}: ${BIND_PROBLEMS[code] ?? code}.`, {
      hint: 'Stop what uses it, or choose another address with --host and --port.',
      cause,
    });
  });
  const bound = (server.address() as AddressInfo).port;
  const name = /^(0\.0\.0\.0|::)$/.test(host) ? '127.0.0.1' : host.includes(':') ? `[${host}]` : host;
  return {
    origin: `http://${name}:${bound}`,
    port: bound,
    server,
    async close(drained, graceMs = 500) {
      const closed = new Promise((resolve) => server.close(resolve));
      const sweeper = setInterval(() => server.closeIdleConnections(), 10);
      try {
        await drained;
        await waitAtMost(closed, graceMs);
      } finally {
        clearInterval(sweeper);
        server.closeAllConnections();
      }
    },
  };
}
