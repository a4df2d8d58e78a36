import { AppError } from '@quarterdeck/base';
import { bearerToken } from '@quarterdeck/http';
import type { MiddlewareHandler } from 'hono';
import { matchedRoutes } from 'hono/route';
import type { AccessRule } from './access.js';
import type { RequestGuard } from './request-guard.js';
import type { App, Env } from './routing.js';

/** By method and path, as Hono spells them. */
function rulesOf(app: App): Map<string, AccessRule | undefined> {
  const routes = app.openAPIRegistry.definitions.flatMap((each) => (each.type === 'route' ? each.route : []));
  return new Map(
    routes.map((route) => [
      `${route.method.toUpperCase()} ${route.path.replace(/\{(\w+)\}/g, ':$1')}`,
      route['x-scope'] as AccessRule | undefined,
    ]),
  );
}

/** Lets a request through only under the rule of its route, so that a route without one serves nobody. */
export function enforceAccess(app: App, guard: RequestGuard): MiddlewareHandler<Env> {
  let known: Map<string, AccessRule | undefined> | undefined;
  return async (context, next) => {
    const rules = matchedRoutes(context)
      .filter(({ method }) => method !== 'ALL')
      .map(({ method, path }) => (known ??= rulesOf(app)).get(`${method} ${path}`));
    if (rules.length > 0 && rules.every((rule) => rule === 'public')) return next();
    const principal = await guard.identify(bearerToken(context.req.header('authorization')));
    context.set('principal', principal);
    if (rules.length === 0)
      throw new AppError('not_found', 'There is no such route.', { hint: 'See /docs.' });
    for (const rule of rules) {
      if (!rule)
        throw new AppError('forbidden', 'This route has no access rule, so nobody may use it.', {
          hint: 'Add `ruled(…)` to its definition.',
        });
      guard.require(principal, rule);
    }
    return next();
  };
}
