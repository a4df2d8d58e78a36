import type { Authenticate } from '@quarterdeck/auth';
import { AppError, packageInfo, type ServiceContext, toAppError } from '@quarterdeck/base';
import { API_LEVEL, API_LEVEL_HEADER, COORDINATOR_HEADER } from '@quarterdeck/coordinator-protocol';
import { ALLOWED_HOSTS_SETTING, checkHostAndOrigin } from '@quarterdeck/http';
import { Hono } from 'hono';
import type { Dependencies } from '../dependencies.js';
import { addClientRoutes } from './client-routes.js';
import { errorReply } from './error-reply.js';
import { enforceRules, identifyCaller, routedPath } from './guard.js';
import { type HttpEnv, routeAdder } from './request.js';
import { addRunnerRoutes } from './runner-routes.js';

export interface AppOptions {
  host: string;
  authenticate: Authenticate;
  /** Called for each request that is neither a runner's nor a health check. */
  onClientRequest: () => void;
}

export function createApp(
  deps: Dependencies,
  { settings, logger }: ServiceContext,
  { host, authenticate, onClientRequest }: AppOptions,
): Hono<HttpEnv> {
  const { version } = packageInfo();
  const app = new Hono<HttpEnv>({ getPath: routedPath });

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
  app.use(identifyCaller(deps, authenticate));
  app.use(({ req }, next) => {
    if (!/^\/(runner\/|health)/.test(req.path)) onClientRequest();
    return next();
  });
  app.use(enforceRules(logger));

  addClientRoutes(routeAdder(app), deps);
  addRunnerRoutes(routeAdder(app), deps);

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
