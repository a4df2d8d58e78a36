import {
  acceptTokens,
  type Authenticate,
  loadToken,
  NO_AUTHENTICATION,
  type Principal,
  TENANT_SETTINGS,
} from '@quarterdeck/auth';
import type { ServiceContext, Settings } from '@quarterdeck/base';
import { COORDINATOR_TOKEN_SETTING } from '@quarterdeck/coordinator-protocol';
import { networkFrom } from '@quarterdeck/http';
import { AUTH_ENABLED_SETTING, REQUIRE_SCOPES_SETTING } from './settings.js';

/** Accepts the shared token, named tokens and, with AUTH_ENABLED, the tenant's JWTs. */
export function coordinatorAuthentication(
  context: ServiceContext,
  { noAuth = false }: { noAuth?: boolean } = {},
): Authenticate {
  if (noAuth) return NO_AUTHENTICATION;
  const { settings } = context;
  const loadVerifier = settings.get(AUTH_ENABLED_SETTING) ? verifierLoader(settings) : undefined;
  return acceptTokens(context, settings.get(COORDINATOR_TOKEN_SETTING) ?? loadToken(settings), loadVerifier);
}

/** Bad settings are refused now, and jose is loaded only when the first JWT arrives. */
function verifierLoader(settings: Settings): () => Promise<(token: string) => Promise<Principal>> {
  const tenant = {
    url: settings.require(TENANT_SETTINGS.url),
    audience: settings.require(TENANT_SETTINGS.audience),
    network: networkFrom(settings),
    requiresScopes: settings.get(REQUIRE_SCOPES_SETTING),
  };
  return async () => (await import('@quarterdeck/auth/jwt')).jwtVerifier(tenant);
}
