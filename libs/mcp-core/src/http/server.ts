// An entry of its own, so that a server on stdio never loads hono or prom-client.
import type { HttpBindings } from '@hono/node-server';
import { type Authenticate, identify, type Principal } from '@quarterdeck/auth';
import { AppError, toAppError } from '@quarterdeck/base';
import { ALLOWED_HOSTS_SETTING, bearerToken, checkHostAndOrigin, errorResponse } from '@quarterdeck/http';
import { createRegistry, listen, metricsResponse } from '@quarterdeck/http/server';
import { Hono, type HonoRequest } from 'hono';
import { refusalMessage } from '../protocol/errors.js';
import type { Runtime } from '../server/runtime.js';
import { createMcpRoute } from './mcp-route.js';
import { toolMetrics, withGauges } from './metrics.js';

interface HttpOptions {
  host: string;
  /** 0 for any free one. */
  port: number;
  authenticate: Authenticate;
}

interface HttpServer {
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
  const rules = { host, allowedHosts: settings.get(ALLOWED_HOSTS_SETTING) };
  const callerOf = (request: HonoRequest): Promise<Principal> =>
    identify(authenticate, bearerToken(request.header('authorization')));

  const app = new Hono<{ Bindings: HttpBindings }>({ strict: false })
    .use(({ req }, next) => {
      checkHostAndOrigin({ host: req.header('host'), origin: req.header('origin') }, rules);
      return next();
    })
    .get('/health', (context) => context.json({ status: 'ok' }))
    .all('/mcp', async (context) => mcp.handle(context, await callerOf(context.req)))
    .get('/metrics', async ({ req }) => {
      await callerOf(req);
      return metricsResponse(await withGauges(registry, runtime, req.raw.signal));
    })
    .notFound((context) => context.json({ error: 'Not found. MCP is served at /mcp.' }, 404))
    .onError((thrown) => {
      const known = toAppError(thrown);
      if (!known) logger.warn('request failed', { error: thrown });
      const error =
        known ?? new AppError('internal', 'The request failed.', { hint: "See the server's log." });
      return errorResponse(error, refusalMessage(error));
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
