import { isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { isLoopback } from '../backend/network.js';
import { ToolError } from '../errors.js';
import type { ServiceContext } from '../server/definition.js';
import { isSameToken, loadToken } from '../settings/token.js';

/** Judges a bearer token. `none` lets everyone in. */
export type Authenticate = ((token: string) => boolean | Promise<boolean>) | 'none';

export interface HostRules {
  /** The address that the server binds. */
  host: string;
  allowedHosts: string[];
}

/** The server's one token, or none where that was asked for and is safe. */
export function authenticationFor(
  { settings, redactor, logger }: ServiceContext,
  { host, auth }: { host: string; auth: boolean },
): Authenticate {
  // An unread file may hold the token or read-only mode, so nothing is served over the network without it.
  if (settings.problem && !isLoopback(host)) throw settings.problem;
  // A client that holds the file's token gets a 401, and so never sees the error that calls give.
  if (settings.problem)
    logger.warn('settings file ignored', {
      reason: settings.problem.message,
      hint: `${settings.problem.hint} Then restart: until then any MCP_AUTH_TOKEN in it is refused.`,
    });
  if (!auth) {
    if (isLoopback(host)) return 'none';
    throw new ToolError('invalid_input', `--no-auth works on loopback only, and ${host} is not.`, {
      hint: 'Leave out --no-auth, or bind 127.0.0.1.',
    });
  }
  const token = loadToken(settings);
  redactor.add(token);
  return (given) => isSameToken(given, token);
}

export function bearerToken(authorization: string | undefined): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(authorization ?? '')?.[1];
}

function hostnameOf(address: string): string {
  const url = address.includes('://') ? address : `http://${address}`;
  return URL.canParse(url) ? new URL(url).hostname.replace(/^\[|\]$/g, '') : '';
}

/** Why a request is refused, if it was sent to a foreign name (DNS rebinding) or from a foreign page. */
export function foreignRequestProblem(
  { host, origin }: { host?: string; origin?: string },
  rules: HostRules,
): string | undefined {
  const known = [rules.host, ...rules.allowedHosts].map(hostnameOf).filter(Boolean);
  const isKnown = (name: string): boolean => isLoopback(name) || known.includes(name);
  const name = hostnameOf(host ?? '');
  // Rebinding needs a name, so a server that faces the network may be called by any of its addresses.
  const isOwnAddress = !isLoopback(rules.host) && isIP(name) !== 0;
  if (!isKnown(name) && !isOwnAddress) return 'This Host is not allowed. Add it to MCP_ALLOWED_HOSTS.';
  if (origin === undefined || isKnown(hostnameOf(origin)) || hostnameOf(origin) === name) return undefined;
  return 'This Origin is not allowed. Add its host to MCP_ALLOWED_HOSTS.';
}

/** Builds the body of a refusal in the shape that the server's clients expect. */
export type Refuse = (status: 400 | 401 | 403 | 413, message: string) => Response;

export function hostGuard(rules: HostRules, refuse: Refuse): MiddlewareHandler {
  return async ({ req }, next) => {
    const problem = foreignRequestProblem({ host: req.header('host'), origin: req.header('origin') }, rules);
    return problem ? refuse(403, problem) : next();
  };
}

export function tokenGuard(authenticate: Authenticate, refuse: Refuse): MiddlewareHandler {
  return async ({ req }, next) => {
    const token = bearerToken(req.header('authorization'));
    if (authenticate === 'none' || (token !== undefined && (await authenticate(token)))) return next();
    const response = refuse(
      401,
      'Send "Authorization: Bearer TOKEN". The token is MCP_AUTH_TOKEN, else the file "token" in the home folder.',
    );
    response.headers.set('www-authenticate', 'Bearer');
    return response;
  };
}
