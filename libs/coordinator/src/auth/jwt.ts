import { messageOf } from '@quarterdeck/base';
import { HttpClient, type Network } from '@quarterdeck/http';
import { createLocalJWKSet, errors, type JSONWebKeySet, jwtVerify, type JWTVerifyGetKey } from 'jose';
import { HttpRefusal } from '../refusal.js';

interface Tenant {
  url: URL;
  audience: string;
  network: Network;
}

const KEYS_FRESH_MS = 600_000;
/** Tokens with made-up key ids must not make us flood the tenant. */
const REFETCH_PAUSE_MS = 30_000;
const CLOCK_TOLERANCE_SECONDS = 5;

export function jwtVerifier(tenant: Tenant): (token: string) => Promise<void> {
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
      await jwtVerify(token, keys, rules);
    } catch (error) {
      if (error instanceof HttpRefusal) throw error;
      throw new HttpRefusal(
        403,
        error instanceof errors.JWTExpired
          ? 'This token has expired. Fetch a new one.'
          : `This token is not accepted (${messageOf(error)}). Check AUTH0_DOMAIN and AUTH0_AUDIENCE.`,
      );
    }
  };
}

/** The tenant's keys, renewed when old or when a token names a new one. Known keys outlast an outage. */
function signingKeys(tenant: Tenant): JWTVerifyGetKey {
  let known: JWTVerifyGetKey | undefined;
  let askedAt = 0;
  let fetching: Promise<JWTVerifyGetKey> | undefined;

  const renew = async (): Promise<JWTVerifyGetKey> => {
    askedAt = Date.now();
    try {
      known = await fetchKeys(tenant);
    } catch (error) {
      if (!known)
        throw new HttpRefusal(503, `The keys that check tokens cannot be fetched: ${messageOf(error)}`);
    }
    return known;
  };
  const noOlderThan = async (ms: number): Promise<JWTVerifyGetKey> =>
    known && Date.now() - askedAt < ms ? known : (fetching ??= renew().finally(() => (fetching = undefined)));

  return async (header, token) => {
    try {
      return await (
        await noOlderThan(KEYS_FRESH_MS)
      )(header, token);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      return (await (fetching ?? noOlderThan(REFETCH_PAUSE_MS)))(header, token);
    }
  };
}

async function fetchKeys({ url, network }: Tenant): Promise<JWTVerifyGetKey> {
  const http = new HttpClient({
    name: 'Auth0',
    baseUrl: url.origin,
    network,
    timeoutMs: 5000,
    unavailableHint: 'Check AUTH0_DOMAIN and the network.',
  });
  try {
    const response = await http.request({ path: '/.well-known/jwks.json' });
    if (response.status !== 200) throw new Error(`${url.origin} answered HTTP ${response.status}.`);
    return createLocalJWKSet(response.json() as JSONWebKeySet);
  } finally {
    await http.close();
  }
}
