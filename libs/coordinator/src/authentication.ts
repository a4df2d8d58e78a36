import {
  acceptToken,
  type Authenticate,
  loadToken,
  NO_AUTHENTICATION,
  type Principal,
  TENANT_SETTINGS,
} from '@quarterdeck/auth';
import type { ServiceContext, Settings } from '@quarterdeck/base';
import { COORDINATOR_TOKEN_SETTING } from '@quarterdeck/coordinator-protocol';
import { networkFrom } from '@quarterdeck/http';
import { AUTH_ENABLED_SETTING } from './settings.js';

type VerifyJwt = (token: string) => Promise<Principal>;

/** Accepts the shared token and, with AUTH_ENABLED, the tenant's JWTs. A bad JWT is an error that says why. */
export function coordinatorAuthentication(
  { settings, redactor }: Pick<ServiceContext, 'settings' | 'redactor'>,
  { noAuth = false }: { noAuth?: boolean } = {},
): Authenticate {
  if (noAuth) return NO_AUTHENTICATION;
  const verifyJwt = settings.get(AUTH_ENABLED_SETTING) ? jwtVerifierFrom(settings) : undefined;
  const shared = settings.get(COORDINATOR_TOKEN_SETTING) ?? loadToken(settings);
  redactor.add(shared);
  const acceptShared = acceptToken(shared);
  return async (token) => (await acceptShared(token)) ?? (token ? verifyJwt?.(token) : undefined);
}

/** Bad settings are refused now, and jose is loaded only when the first JWT arrives. */
function jwtVerifierFrom(settings: Settings): VerifyJwt {
  const tenant = {
    url: settings.require(TENANT_SETTINGS.url),
    audience: settings.require(TENANT_SETTINGS.audience),
    network: networkFrom(settings),
  };
  let loading: Promise<VerifyJwt> | undefined;
  return async (token) => {
    const verify = await (loading ??= import('@quarterdeck/auth/jwt').then(({ jwtVerifier }) =>
      jwtVerifier(tenant),
    ));
    return verify(token);
  };
}
