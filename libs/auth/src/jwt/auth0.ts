import type { Network } from '@quarterdeck/http';
import { OPERATOR, type Principal } from '../principal.js';
import { fetchJson, signingKeys } from './keys.js';
import { claimsReader, expiryOf, scopesIn } from './verify.js';

export interface Tenant {
  url: URL;
  audience: string;
  network: Network;
  /** Unless true, every token of the tenant is the operator's, whatever scopes it names. */
  requiresScopes?: boolean;
}

/** Checks an Auth0 tenant's RS256 tokens. */
export function jwtVerifier({
  url,
  audience,
  network,
  requiresScopes,
}: Tenant): (token: string) => Promise<Principal> {
  const fetchKeys = (): Promise<unknown> => fetchJson(new URL('/.well-known/jwks.json', url), network);
  const claimsOf = claimsReader(
    signingKeys(url, fetchKeys, 'Check AUTH0_DOMAIN and the network.'),
    {
      algorithms: ['RS256'],
      issuer: `${url.origin}/`,
      audience,
      requiredClaims: requiresScopes ? ['sub'] : [],
    },
    'Check AUTH0_DOMAIN and AUTH0_AUDIENCE.',
  );
  return async (token) => {
    const claims = await claimsOf(token);
    const name = `jwt:${claims.sub ?? 'unnamed'}`;
    return requiresScopes
      ? { name, owner: name, scopes: scopesIn(claims), expiresAt: expiryOf(claims) }
      : { name, owner: OPERATOR, scopes: ['admin'] };
  };
}
