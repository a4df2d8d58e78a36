import { actingAs, type Authenticate, ON_BEHALF_HEADER } from '@quarterdeck/auth';
import { AppError, clip, type Logger } from '@quarterdeck/base';
import { ON_BEHALF_PREFIX, RUN_TOKEN_PREFIX } from '@quarterdeck/coordinator-protocol';
import { bearerToken } from '@quarterdeck/http';
import { readTraceparent } from '@quarterdeck/tracing';
import type { Context, MiddlewareHandler } from 'hono';
import { matchedRoutes } from 'hono/route';
import { getPathNoStrict } from 'hono/utils/url';
import { agentOfToken, type Caller } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import type { HttpEnv } from './request.js';
import { authorise, isClientChange } from './rules.js';

const WHICH_TOKEN =
  'The token is one from `quarterdeck token create`, or the coordinator\'s AGENT_ORCHESTRATOR_TOKEN, else its MCP_AUTH_TOKEN, else the file "token" in its home folder.';

/** The path that is routed. A closing slash and `ON_BEHALF_PREFIX` make no difference. */
export function routedPath(request: Request): string {
  const path = getPathNoStrict(request);
  return path.startsWith(`${ON_BEHALF_PREFIX}/`) ? path.slice(ON_BEHALF_PREFIX.length) : path;
}

async function holderOf(
  { store }: Dependencies,
  authenticate: Authenticate,
  token: string | undefined,
): Promise<Caller> {
  if (token?.startsWith(RUN_TOKEN_PREFIX)) return agentOfToken(store.db, token);
  const principal = await authenticate(token);
  if (principal) return principal;
  const [message, reason] = token
    ? ['This token is not accepted.', 'invalid_token']
    : ['Send "Authorization: Bearer TOKEN".', 'no_token'];
  throw new AppError('authentication', message, { hint: WHICH_TOKEN, reason });
}

function namedUser({ req }: Context<HttpEnv>): string | undefined {
  const named = req.header(ON_BEHALF_HEADER);
  if (named !== undefined || req.path === getPathNoStrict(req.raw)) return named;
  throw new AppError('invalid_input', `A request under ${ON_BEHALF_PREFIX} must name its user.`, {
    hint: `Send the header ${ON_BEHALF_HEADER}, and see that no proxy drops it.`,
  });
}

/** Finds out who calls, and on whose behalf. */
export const identifyCaller =
  (deps: Dependencies, authenticate: Authenticate): MiddlewareHandler<HttpEnv> =>
  async (c, next) => {
    // A browser's EventSource cannot send headers.
    const token = bearerToken(c.req.header('authorization')) ?? c.req.query('api_key');
    const holder = await holderOf(deps, authenticate, token);
    c.set('caller', {
      ...actingAs(holder, namedUser(c)),
      // A stream ends with the token that opened it, whoever is named.
      expiresAt: holder.expiresAt,
      traceparent: readTraceparent(c.req.header('traceparent')),
    });
    await next();
  };

/** Holds the caller to the route's rule, and writes the audit line of a change, also of a refused one. */
export const enforceRules =
  (logger: Logger): MiddlewareHandler<HttpEnv> =>
  async (c, next) => {
    const matched = matchedRoutes(c).find(({ method }) => method !== 'ALL');
    if (!matched) return c.notFound();
    const { method, path } = matched;
    const route = `${method} ${path}`;
    const caller = c.get('caller');
    const audit = (status: number): void => {
      const facts = c.get('audited');
      if (facts)
        logger.notice('audit', {
          caller: caller.name,
          via: caller.via,
          method,
          route: path,
          ...facts,
          status,
        });
    };
    const id = path.includes(':id') ? clip(c.req.path.split('/')[2] ?? '', 200) : undefined;
    c.set('audited', isClientChange(route) ? { id } : undefined);
    try {
      authorise(caller, route);
    } catch (error) {
      audit(403);
      throw error;
    }
    await next();
    audit(c.res.status);
    return undefined;
  };
