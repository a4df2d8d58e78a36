import { isSameToken, loadToken } from '@quarterdeck/auth';
import type { ServiceContext, Settings } from '@quarterdeck/base';
import { tenantUrl } from '@quarterdeck/coordinator-client';
import { networkFrom } from '@quarterdeck/http';
import { HttpRefusal } from '../refusal.js';

/** Resolves if the token is good. Otherwise it throws an HttpRefusal: 401 for no token, 403 for a bad one. */
type Authenticate = (token: string | undefined) => Promise<void>;

const WHICH_TOKEN =
  'The token is the coordinator\'s AGENT_ORCHESTRATOR_TOKEN, else its MCP_AUTH_TOKEN, else the file "token" in its home folder.';

export function coordinatorAuthentication(
  { settings, redactor }: Pick<ServiceContext, 'settings' | 'redactor'>,
  { noAuth = false }: { noAuth?: boolean } = {},
): Authenticate {
  if (noAuth) return () => Promise.resolve();
  const verifyJwt = settings.boolean('AUTH_ENABLED') ? jwtVerifierFrom(settings) : undefined;
  const shared = settings.get('AGENT_ORCHESTRATOR_TOKEN') ?? loadToken(settings);
  redactor.add(shared);
  return async (token) => {
    if (!token) throw new HttpRefusal(401, `Send "Authorization: Bearer TOKEN". ${WHICH_TOKEN}`);
    if (isSameToken(token, shared)) return;
    if (!verifyJwt) throw new HttpRefusal(403, `This token is not accepted. ${WHICH_TOKEN}`);
    await verifyJwt(token);
  };
}

/** Bad settings are refused now, and jose is loaded only when the first JWT arrives. */
function jwtVerifierFrom(settings: Settings): (token: string) => Promise<void> {
  const tenant = {
    url: tenantUrl(settings),
    audience: settings.require('AUTH0_AUDIENCE'),
    network: networkFrom(settings),
  };
  let verifier: Promise<(token: string) => Promise<void>> | undefined;
  return async (token) => {
    verifier ??= import('./jwt.js').then(({ jwtVerifier }) => jwtVerifier(tenant));
    await (
      await verifier
    )(token);
  };
}
