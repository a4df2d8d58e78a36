// An entry of its own, so that a server on stdio never loads hono or prom-client.
import type { HttpBindings } from '@hono/node-server';
import {
  type Authenticate,
  challengeFor,
  hostRulesFor,
  identify,
  METADATA_PATH,
  missingScope,
  type OAuth,
  type Principal,
  resourceMetadata,
  scopeNameOf,
} from '@quarterdeck/auth';
import { AppError, toAppError } from '@quarterdeck/base';
import { bearerToken, checkHostAndOrigin, errorResponse } from '@quarterdeck/http';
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
  oauth?: OAuth;
}

interface HttpServer {
  /** The MCP endpoint. */
  url: string;
  port: number;
  /** What it serves, such as `GET /metrics`. */
  routes: string[];
  /** Stops accepting, gives running calls `graceMs` to answer, and closes the runtime. */
  close(graceMs?: number): Promise<void>;
}

/** Serves `/mcp`, `/metrics` and, without a token, `/health` and what an OAuth client must know. */
export async function startHttpServer<Services>(
  runtime: Runtime<Services>,
  { host, port, authenticate, oauth }: HttpOptions,
): Promise<HttpServer> {
  const { settings, logger } = runtime.context;
  const registry = createRegistry();
  runtime.observers.add(toolMetrics(registry));
  const mcp = createMcpRoute(runtime);
  const rules = hostRulesFor(settings, host, oauth);
  const callerOf = (request: HonoRequest): Promise<Principal> =>
    identify(authenticate, bearerToken(request.header('authorization')));

  const app = new Hono<{ Bindings: HttpBindings }>({ strict: false })
    .use(({ req }, next) => {
      checkHostAndOrigin({ host: req.header('host'), origin: req.header('origin') }, rules);
      return next();
    })
    .get('/health', (context) => context.json({ status: 'ok' }))
    .get(`${METADATA_PATH}/*`, (context) =>
      oauth ? context.json(resourceMetadata(oauth)) : context.notFound(),
    )
    .all('/mcp', async (context) => mcp.handle(context, await callerOf(context.req)))
    .get('/metrics', async ({ req }) => {
      const refusal = missingScope(await callerOf(req), `${scopeNameOf(runtime.definition.name)}:read`);
      if (refusal) throw refusal;
      return metricsResponse(await withGauges(registry, runtime, req.raw.signal));
    })
    .notFound((context) => context.json({ error: 'Not found. MCP is served at /mcp.' }, 404))
    .onError((thrown) => {
      const known = toAppError(thrown);
      if (!known) logger.warn('request failed', { error: thrown });
      const error =
        known ?? new AppError('internal', 'The request failed.', { hint: "See the server's log." });
      const response = errorResponse(error, refusalMessage(error));
      const challenge = oauth && challengeFor(oauth, error);
      if (challenge) response.headers.set('www-authenticate', challenge);
      return response;
    });

  const listener = await listen(app.fetch, { host, port });
  return {
    url: `${listener.origin}/mcp`,
    port: listener.port,
    routes: app.routes.filter(({ path }) => path !== '/*').map(({ method, path }) => `${method} ${path}`),
    async close(graceMs = 2000) {
      await listener.close(runtime.close(graceMs));
      await Promise.all([mcp.close(), authenticate.close?.()]);
    },
  };
}
