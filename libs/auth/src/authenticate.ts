import { AppError, type ServiceContext } from '@quarterdeck/base';
import { isLoopback } from '@quarterdeck/http';
import { invalidToken } from './errors.js';
import { NamedTokens } from './named/accept.js';
import type { OAuth } from './oauth.js';
import { ANONYMOUS, type Principal, TOKEN_HOLDER } from './principal.js';
import { isSameToken, loadToken } from './token.js';

export interface Authenticate {
  /** Finds whose bearer token a request carries. Undefined means that it is nobody's. */
  (token: string | undefined): Principal | undefined | Promise<Principal | undefined>;
  /** Rejects once the named token with this hash is revoked or has expired. */
  recheck?: (tokenHash: string) => Promise<unknown>;
  close?: () => Promise<void>;
}

type VerifyJwt = (token: string) => Promise<Principal>;

/** Lets everyone in. */
export const NO_AUTHENTICATION: Authenticate = () => ANONYMOUS;

/** Accepts this one token. */
export function acceptToken(expected: string): Authenticate {
  return (given) => (given !== undefined && isSameToken(given, expected) ? TOKEN_HOLDER : undefined);
}

/** Accepts the shared token, named tokens and, if `loadVerifier` is given, JWTs. That runs at the first one. */
export function acceptTokens(
  context: ServiceContext,
  shared: string,
  loadVerifier?: () => Promise<VerifyJwt>,
): Authenticate {
  context.redactor.add(shared);
  const acceptShared = acceptToken(shared);
  const named = new NamedTokens(context);
  let verifier: Promise<VerifyJwt> | undefined;
  const authenticate: Authenticate = async (token) => {
    const known = (await acceptShared(token)) ?? (await named.identify(token));
    if (known || !token || !loadVerifier) return known;
    return (await (verifier ??= loadVerifier()))(token);
  };
  authenticate.recheck = (tokenHash) => named.check(tokenHash);
  authenticate.close = () => named.close();
  return authenticate;
}

/** The caller, or an `authentication` error that says which token to send. */
export async function identify(authenticate: Authenticate, token: string | undefined): Promise<Principal> {
  const principal = await authenticate(token);
  if (principal) return principal;
  const message = 'Send "Authorization: Bearer TOKEN".';
  const hint =
    'The token is one from `quarterdeck token create`, or MCP_AUTH_TOKEN, else the file "token" in the home folder.';
  throw token ? invalidToken(message, hint) : new AppError('authentication', message, { hint });
}

/** A server's tokens, or none where that was asked for and is safe. */
export function authenticationFor(
  context: ServiceContext,
  { host, auth, oauth }: { host: string; auth: boolean; oauth?: OAuth },
): Authenticate {
  const { settings, logger } = context;
  // The token would be read from that folder, or written to it.
  if (settings.problem?.reason === 'newer_home') throw settings.problem;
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
  const loadVerifier = oauth && (async () => (await import('./jwt/index.js')).oauthVerifier(oauth));
  return acceptTokens(context, loadToken(settings), loadVerifier);
}
