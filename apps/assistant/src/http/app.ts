import { randomUUID } from 'node:crypto';
import { OpenAPIHono } from '@hono/zod-openapi';
import { errorResponse } from '@quarterdeck/http';
import { readTraceparent } from '@quarterdeck/tracing';
import type { MiddlewareHandler } from 'hono';
import { RequestId } from '../chat/request.js';
import { invalidRequest } from '../validation.js';
import type { Dependencies } from './dependencies.js';
import { addDocs } from './docs.js';
import { enforceAccess } from './enforce-access.js';
import { renderError } from './errors.js';
import { addPage } from './page.js';
import type { RequestGuard } from './request-guard.js';
import { addBoardRoutes } from './routes/boards.js';
import { addChatRoutes } from './routes/chat.js';
import { addChatKitRoute } from './routes/chatkit.js';
import { addHealthRoute } from './routes/health.js';
import { addInboxRoute } from './routes/inbox.js';
import { addMetricsRoute } from './routes/metrics.js';
import { addOAuthRoutes } from './routes/oauth.js';
import { addRulesRoute } from './routes/rules.js';
import { addSignInRoute } from './routes/sign-in.js';
import { addStatusRoute } from './routes/status.js';
import { addThreadRoutes } from './routes/threads.js';
import type { App, Env } from './routing.js';

/** Gives the request its id and trace, checks Host and Origin, and answers CORS. */
function withOriginRules(guard: RequestGuard): MiddlewareHandler<Env> {
  return async (context, next) => {
    const { req, env } = context;
    const origin = req.header('origin');
    context.set('requestId', RequestId.safeParse(req.header('x-request-id')).data ?? randomUUID());
    context.set('traceparent', readTraceparent(req.header('traceparent')));
    // The headers go on Node's response, so that an event stream has them too.
    env.outgoing
      .setHeader('x-request-id', context.var.requestId)
      .setHeader('x-content-type-options', 'nosniff')
      .setHeader('vary', 'origin');
    guard.checkHostAndOrigin({ host: req.header('host'), origin });
    if (origin === undefined || !guard.corsOrigins.includes(origin)) return next();
    env.outgoing
      .setHeader('access-control-allow-origin', origin)
      .setHeader('access-control-expose-headers', 'x-request-id, www-authenticate');
    if (req.method !== 'OPTIONS') return next();
    return context.body(null, 204, {
      'access-control-allow-methods': 'GET, POST, PATCH, DELETE',
      'access-control-allow-headers': 'authorization, content-type, x-request-id, traceparent',
      'access-control-max-age': '600',
    });
  };
}

export function createApp(dependencies: Dependencies): App {
  const { guard } = dependencies;
  const app = new OpenAPIHono<Env>({
    strict: false,
    defaultHook(result) {
      if (!result.success) throw invalidRequest(result.error);
    },
  });
  app.use(withOriginRules(guard));
  app.use(enforceAccess(app, guard));
  addPage(app);
  addDocs(app);
  addSignInRoute(app, dependencies);
  addOAuthRoutes(app, dependencies);
  addHealthRoute(app, dependencies);
  addChatRoutes(app, dependencies);
  addChatKitRoute(app, dependencies);
  addThreadRoutes(app, dependencies);
  addStatusRoute(app, dependencies);
  addBoardRoutes(app, dependencies);
  addInboxRoute(app, dependencies);
  addRulesRoute(app, dependencies);
  addMetricsRoute(app, dependencies);

  app.onError((thrown, context) => {
    if (context.env.outgoing.destroyed) return context.body(null);
    const { error, status, body } = renderError(thrown, context.var, dependencies);
    if (status === 503) context.env.outgoing.setHeader('retry-after', '1');
    const response = errorResponse(error, body, status);
    const challenge = guard.challengeFor(error);
    if (challenge) response.headers.set('www-authenticate', challenge);
    return response;
  });
  return app;
}
