import { type Authenticate, missingScope } from '@quarterdeck/auth';
import { AppError, packageInfo, type ServiceContext, toAppError } from '@quarterdeck/base';
import {
  API_LEVEL,
  API_LEVEL_HEADER,
  COORDINATOR_HEADER,
  RUN_TOKEN_PREFIX,
} from '@quarterdeck/coordinator-protocol';
import { ALLOWED_HOSTS_SETTING, bearerToken, checkHostAndOrigin } from '@quarterdeck/http';
import { Hono } from 'hono';
import { agentOfToken, type Caller } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { clientRoutes } from './client-routes.js';
import { errorReply } from './error-reply.js';
import { streamSessions } from './event-stream.js';
import type { HttpEnv } from './request.js';
import { runnerRoutes } from './runner-routes.js';

export interface AppOptions {
  host: string;
  authenticate: Authenticate;
  /** Called for each request that is neither a runner's nor a health check. */
  onClientRequest: () => void;
}

const WHICH_TOKEN =
  'The token is the coordinator\'s AGENT_ORCHESTRATOR_TOKEN, else its MCP_AUTH_TOKEN, else the file "token" in its home folder.';

async function callerOf(
  { store }: Dependencies,
  authenticate: Authenticate,
  token: string | undefined,
): Promise<Caller> {
  if (token?.startsWith(RUN_TOKEN_PREFIX)) return agentOfToken(store.db, token);
  const principal = await authenticate(token);
  if (principal) {
    // The rules know the operator and agents, and no narrower rights.
    const missing = missingScope(principal, 'admin');
    if (missing) throw missing;
    return principal;
  }
  const [message, reason] = token
    ? ['This token is not accepted.', 'invalid_token']
    : ['Send "Authorization: Bearer TOKEN".', 'no_token'];
  throw new AppError('authentication', message, { hint: WHICH_TOKEN, reason });
}

export function createApp(
  deps: Dependencies,
  { settings, logger }: ServiceContext,
  { host, authenticate, onClientRequest }: AppOptions,
): Hono<HttpEnv> {
  const { version } = packageInfo();
  const app = new Hono<HttpEnv>({ strict: false });

  app.use((c, next) => {
    c.env.outgoing.setHeader(COORDINATOR_HEADER, version);
    c.env.outgoing.setHeader(API_LEVEL_HEADER, API_LEVEL);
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
    c.set('caller', await callerOf(deps, authenticate, token));
    if (!/^\/(runner\/|health)/.test(c.req.path)) onClientRequest();
    await next();
  });

  app.get('/health', async (c) => {
    await deps.store.ping();
    return c.json({ status: 'healthy' });
  });
  app.get('/sse/sessions', (c) => streamSessions(deps, c));
  app.route('/', clientRoutes(deps));
  // These come last, since their guard refuses every run token that gets this far.
  app.route('/', runnerRoutes(deps));

  app.notFound(() =>
    errorReply(
      new AppError('not_found', 'Not Found', { hint: "Check the route, and the coordinator's address." }),
    ),
  );
  app.onError((error) => {
    const explained = toAppError(error);
    if (explained) return errorReply(explained);
    logger.error('request failed', { error });
    return errorReply(
      new AppError('internal', 'The request failed.', { hint: "The coordinator's log has the cause." }),
    );
  });
  return app;
}
