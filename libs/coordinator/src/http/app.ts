import { isAppError, packageInfo, type ServiceContext } from '@quarterdeck/base';
import { COORDINATOR_HEADER, RUN_TOKEN_PREFIX } from '@quarterdeck/coordinator-protocol';
import { isDatabaseUnavailable } from '@quarterdeck/database';
import { ALLOWED_HOSTS_SETTING, bearerToken, checkHostAndOrigin } from '@quarterdeck/http';
import { Hono } from 'hono';
import { actorOfToken } from '../access.js';
import type { Engine } from '../engine.js';
import { HttpRefusal } from '../refusal.js';
import { clientRoutes } from './client-routes.js';
import { streamSessions } from './event-stream.js';
import type { HttpEnv } from './request.js';
import { runnerRoutes } from './runner-routes.js';

export interface AppOptions {
  host: string;
  authenticate: (token: string | undefined) => Promise<void>;
  /** Told of each request that is neither a runner's upkeep nor a health check. */
  onClientRequest: () => void;
}

const refuse = (status: number, detail: unknown): Response => Response.json({ detail }, { status });

export function createApp(
  engine: Engine,
  { settings, logger }: ServiceContext,
  { host, authenticate, onClientRequest }: AppOptions,
): Hono<HttpEnv> {
  const { version } = packageInfo();
  const app = new Hono<HttpEnv>({ strict: false });

  app.use((c, next) => {
    c.env.outgoing.setHeader(COORDINATOR_HEADER, version);
    return next();
  });
  const rules = { host, allowedHosts: settings.get(ALLOWED_HOSTS_SETTING) };
  app.use(({ req }, next) => {
    checkHostAndOrigin({ host: req.header('host'), origin: req.header('origin') }, rules);
    return next();
  });
  app.use(async (c, next) => {
    // A browser's EventSource cannot send headers.
    const token = bearerToken(c.req.header('authorization')) ?? c.req.query('api_key');
    if (token?.startsWith(RUN_TOKEN_PREFIX)) c.set('actor', await actorOfToken(engine.store.db, token));
    else await authenticate(token);
    if (!/^\/(runner\/|health)/.test(c.req.path)) onClientRequest();
    await next();
  });

  app.get('/health', async (c) => {
    await engine.store.db.selectFrom('watch').select('id').execute();
    return c.json({ status: 'healthy' });
  });
  app.get('/sse/sessions', (c) => streamSessions(engine, c));
  app.route('/', clientRoutes(engine));
  // Last, since its guard turns away every run token that gets this far.
  app.route('/', runnerRoutes(engine));

  app.notFound(() => refuse(404, 'Not Found'));
  app.onError((error) => {
    if (error instanceof HttpRefusal) return refuse(error.status, error.detail);
    if (isAppError(error, 'forbidden')) return refuse(403, `${error.message} ${error.hint}`);
    if (isDatabaseUnavailable(error)) {
      const message = "The coordinator's database is unavailable.";
      return refuse(503, { error: 'unavailable', message, hint: 'Try again shortly.' });
    }
    logger.error('request failed', { error });
    return refuse(500, "The request failed. The coordinator's log has the cause.");
  });
  return app;
}
