import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import type { Runtime } from '../server/runtime.js';
import { type Authenticate, hostGuard, tokenGuard } from './guards.js';
import { listen } from './listen.js';
import { createMcpRoute, refuseAsRpc } from './mcp-route.js';
import { createRegistry, metricsResponse, toolMetrics } from './metrics.js';

export interface HttpOptions {
  host: string;
  /** 0 for any free one. */
  port: number;
  authenticate: Authenticate;
}

export interface HttpServer {
  /** The MCP endpoint. */
  url: string;
  port: number;
  /** Stops accepting, gives running calls `graceMs` to answer, and closes the runtime. */
  close(graceMs?: number): Promise<void>;
}

/** Serves `/mcp`, `/metrics` and, without a token, `/health`. */
export async function startHttpServer<Services>(
  runtime: Runtime<Services>,
  { host, port, authenticate }: HttpOptions,
): Promise<HttpServer> {
  const { settings, logger } = runtime.context;
  const registry = createRegistry();
  runtime.observers.add(toolMetrics(registry));
  const mcp = createMcpRoute(runtime);

  const app = new Hono<{ Bindings: HttpBindings }>({ strict: false })
    .use(hostGuard({ host, allowedHosts: settings.list('MCP_ALLOWED_HOSTS') }, refuseAsRpc))
    .get('/health', (context) => context.json({ status: 'ok' }))
    .use('/mcp', tokenGuard(authenticate, refuseAsRpc))
    .all('/mcp', mcp.handle)
    .get('/metrics', tokenGuard(authenticate, refuseAsRpc), () => metricsResponse(registry))
    .notFound((context) => context.json({ error: 'Not found. MCP is served at /mcp.' }, 404))
    .onError((error, context) => {
      logger.warn('request failed', { error });
      return context.json({ error: "The request failed. See the server's log." }, 500);
    });

  const listener = await listen(app.fetch, { host, port });
  return {
    url: `${listener.origin}/mcp`,
    port: listener.port,
    async close(graceMs = 2000) {
      await listener.close(runtime.close(graceMs));
      await mcp.close();
    },
  };
}
