// An entry of its own, so that jose is loaded only where JWTs are accepted.
import { AppError, Deadline, isAppError, messageOf } from '@quarterdeck/base';
import { HttpClient, type Network } from '@quarterdeck/http';
import { createRemoteJWKSet, customFetch, errors, jwtVerify, type JWTVerifyGetKey } from 'jose';
import type { Principal } from './principal.js';

export interface Tenant {
  url: URL;
  audience: string;
  network: Network;
}

const KEYS_FRESH_MS = 600_000;
/** Tokens with made-up key ids must not make us flood the tenant. */
const REFETCH_PAUSE_MS = 30_000;
/** The same while no key is known. It is short, since nobody can sign in meanwhile. */
const FIRST_FETCH_PAUSE_MS = 1000;
const CLOCK_TOLERANCE_SECONDS = 5;
const CHECK_TENANT = 'Check AUTH0_DOMAIN and the network.';

/**
 * Checks the tenant's RS256 tokens, whose holders may do everything. A bad token is an `authentication`
 * error. It is `unavailable` if the tenant's keys could never be fetched.
 */
export function jwtVerifier(tenant: Tenant): (token: string) => Promise<Principal> {
  const keys = signingKeys(tenant);
  const rules = {
    algorithms: ['RS256'],
    issuer: `${tenant.url.origin}/`,
    audience: tenant.audience,
    requiredClaims: ['exp'],
    clockTolerance: CLOCK_TOLERANCE_SECONDS,
  };
  return async (token) => {
    try {
      const { payload } = await jwtVerify(token, keys, rules);
      return { name: `jwt:${payload.sub ?? 'unnamed'}`, scopes: ['admin'] };
    } catch (error) {
      if (isAppError(error)) throw error;
      const [message, hint] =
        error instanceof errors.JWTExpired
          ? ['This token has expired.', 'Fetch a new one.']
          : [`This token is not accepted (${messageOf(error)}).`, 'Check AUTH0_DOMAIN and AUTH0_AUDIENCE.'];
      throw new AppError('authentication', message, { hint, reason: 'invalid_token' });
    }
  };
}

/**
 * The tenant's keys, renewed when old or when a token names a new one. Renewal is timed here, because
 * jose's own goes by the wall clock, fails known keys during an outage, and never pauses after a failure.
 */
function signingKeys({ url, network }: Tenant): JWTVerifyGetKey {
  const keys = createRemoteJWKSet(new URL('/.well-known/jwks.json', url), {
    cacheMaxAge: Infinity,
    cooldownDuration: Infinity,
    [customFetch]: (address) => fetchKeys(new URL(address), network),
  });
  let freshness = Deadline.in(0);
  let pause = Deadline.in(0);
  let failure: unknown;

  const renew = async (): Promise<void> => {
    if (!pause.hasPassed && !keys.reloading) return;
    await keys.reload().catch((error: unknown) => (failure = error));
    freshness = Deadline.in(keys.fresh ? KEYS_FRESH_MS : 0);
    pause = Deadline.in(keys.fresh ? REFETCH_PAUSE_MS : FIRST_FETCH_PAUSE_MS);
  };

  return async (header, token) => {
    if (freshness.hasPassed) await renew();
    if (!keys.fresh) {
      const message = `The keys that check tokens cannot be fetched: ${messageOf(failure)}`;
      throw new AppError('unavailable', message, { hint: CHECK_TENANT, reason: 'keys_unavailable' });
    }
    try {
      return await keys(header, token);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      await renew();
      return keys(header, token);
    }
  };
}

/** Our client brings the proxy, the trusted authorities, and the limits on size and nesting. */
async function fetchKeys({ origin, pathname }: URL, network: Network): Promise<Response> {
  const http = new HttpClient({
    name: 'Auth0',
    baseUrl: origin,
    network,
    timeoutMs: 5000,
    unavailableHint: CHECK_TENANT,
  });
  try {
    const response = await http.request({ path: pathname });
    if (response.status !== 200) throw new Error(`${origin} answered HTTP ${response.status}.`);
    return Response.json(response.json() ?? null);
  } finally {
    await http.close();
  }
}
