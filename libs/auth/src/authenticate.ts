import { AppError, type ServiceContext } from '@quarterdeck/base';
import { isLoopback } from '@quarterdeck/http';
import { ANONYMOUS, type Principal, TOKEN_HOLDER } from './principal.js';
import { isSameToken, loadToken } from './token.js';

/** Finds whose bearer token a request carries. Undefined means that it is nobody's. */
export type Authenticate = (
  token: string | undefined,
) => Principal | undefined | Promise<Principal | undefined>;

/** Lets everyone in. */
export const NO_AUTHENTICATION: Authenticate = () => ANONYMOUS;

/** Accepts this one token. */
export function acceptToken(expected: string): Authenticate {
  return (given) => (given !== undefined && isSameToken(given, expected) ? TOKEN_HOLDER : undefined);
}

/** The caller, or an `authentication` error that says which token to send. */
export async function identify(authenticate: Authenticate, token: string | undefined): Promise<Principal> {
  const principal = await authenticate(token);
  if (principal) return principal;
  throw new AppError('authentication', 'Send "Authorization: Bearer TOKEN".', {
    hint: 'The token is MCP_AUTH_TOKEN, else the file "token" in the home folder.',
  });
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
    if (isLoopback(host)) return NO_AUTHENTICATION;
    throw new AppError('invalid_input', `--no-auth works on loopback only, and ${host} is not.`, {
      hint: 'Leave out --no-auth, or bind 127.0.0.1.',
    });
  }
  const token = loadToken(settings);
  redactor.add(token);
  return acceptToken(token);
}
