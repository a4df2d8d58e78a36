import { AppError, Deadline, messageOf } from '@quarterdeck/base';
import { HttpClient, type Network } from '@quarterdeck/http';
import { createRemoteJWKSet, customFetch, errors, type JWTVerifyGetKey } from 'jose';

/** @limit How long an OAuth provider's keys are used before they are fetched again. */
const KEYS_FRESH_MS = 600_000;
/**
 * Tokens with made-up key ids must not make us flood the provider.
 * @limit The pause between fetches of a provider's keys for an unknown key id. Such a token is refused meanwhile.
 */
const REFETCH_PAUSE_MS = 30_000;
/** The same while no key is known. It is short, since nobody can sign in meanwhile. */
const FIRST_FETCH_PAUSE_MS = 1000;

/**
 * A provider's keys, renewed when old or when a token names a new one. Renewal is timed here, because
 * jose's own goes by the wall clock, fails known keys during an outage, and never pauses after a failure.
 */
export function signingKeys(provider: URL, fetchKeys: () => Promise<unknown>, hint: string): JWTVerifyGetKey {
  const keys = createRemoteJWKSet(provider, {
    cacheMaxAge: Infinity,
    cooldownDuration: Infinity,
    [customFetch]: async () => Response.json((await fetchKeys()) ?? null),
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
      throw new AppError('unavailable', message, { hint, reason: 'keys_unavailable' });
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
export async function fetchJson({ origin, pathname, searchParams }: URL, network: Network): Promise<unknown> {
  const http = new HttpClient({
    name: 'The provider',
    baseUrl: origin,
    network,
    timeoutMs: 5000,
    unavailableHint: 'Check its address and the network.',
  });
  try {
    const response = await http.request({ path: pathname, query: Object.fromEntries(searchParams) });
    if (response.status !== 200) throw new Error(`${origin}${pathname} answered HTTP ${response.status}.`);
    return response.json();
  } finally {
    await http.close();
  }
}
