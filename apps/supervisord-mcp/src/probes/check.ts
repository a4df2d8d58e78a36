// One try at a probe's address.
import { once } from 'node:events';
import net from 'node:net';
import { isAppError, systemCode, withinTime } from '@quarterdeck/base';
import { HttpClient, type Network } from '@quarterdeck/http';
import { authorizationFor, parseAddress } from '@quarterdeck/supervisord-client';

/** @limit A probe's time to answer, body included. A slower process is unresponsive. */
const LIMIT_MS = 2000;
export const NO_ANSWER = 'no answer';

/** Why the address fails, or undefined if it passes. */
export async function check(url: URL, network: Network, signal: AbortSignal): Promise<string | undefined> {
  try {
    const status = await withinTime<number | 'open'>({ ms: LIMIT_MS, signal }, (limited) =>
      url.protocol === 'tcp:' ? connect(url, limited) : statusOf(url, network, limited),
    );
    if (status === undefined) return `${NO_ANSWER} in ${LIMIT_MS / 1000} s`;
    return status === 'open' || status < 400 ? undefined : `HTTP ${status}`;
  } catch (error) {
    signal.throwIfAborted();
    const reason = isAppError(error) ? (error.reason ?? error.code) : systemCode(error);
    if (!reason) throw error;
    return reason === 'ECONNREFUSED' ? 'connection refused' : reason;
  }
}

async function connect({ hostname, port }: URL, signal: AbortSignal): Promise<'open'> {
  const socket = net.connect({ host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) });
  try {
    await once(socket, 'connect', { signal });
    return 'open';
  } finally {
    socket.destroy();
  }
}

/** A new client each time: a kept connection could be to an earlier run, and a breaker would hide a recovery. */
async function statusOf(url: URL, network: Network, signal: AbortSignal): Promise<number> {
  const client = new HttpClient({
    name: 'The probed process',
    baseUrl: url.origin,
    network,
    timeoutMs: 2 * LIMIT_MS,
    unavailableHint: '',
    retry: { attempts: 1, initialDelayMs: 0 },
  });
  const authorization = authorizationFor(parseAddress(url.href)!);
  try {
    return (await client.request({ path: url.pathname + url.search, headers: { authorization }, signal }))
      .status;
  } finally {
    await client.close();
  }
}
