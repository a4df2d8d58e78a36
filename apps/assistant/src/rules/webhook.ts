import { attempt, messageOf, type Settings } from '@quarterdeck/base';
import { HttpClient, networkFrom, requestedWaitMs } from '@quarterdeck/http';
import { Webhook as Signer } from 'standardwebhooks';
import type { Result } from './result.js';
import type { Webhook } from './rule.js';

/** @limit A webhook's answer. Without one, the message is sent again later. */
const TIMEOUT_MS = 15_000;
/** Standard Webhooks asks for at least 24 bytes. */
const SECRET = /^(whsec_)?[A-Za-z\d+/]{32,}={0,2}$/;
const GONE = 410;

export function secretProblem({ secret_env }: Webhook, settings: Settings): string[] {
  const secret = settings.text(secret_env);
  if (secret && SECRET.test(secret) && attempt(() => new Signer(secret))) return [];
  const state = secret ? 'is not whsec_ and at least 24 bytes in base64' : 'is not set';
  return [
    `${secret_env} ${state} (put the output of \`echo whsec_$(openssl rand -base64 32)\` in .env, and start again)`,
  ];
}

/** One attempt. Every attempt has the same `id`, by which a receiver knows a repeat. No redirect is followed. */
export async function deliver(
  { url, secret_env }: Webhook,
  { id, body }: { id: string; body: string },
  settings: Settings,
  signal: AbortSignal,
): Promise<Result> {
  const { origin, pathname, search, host } = new URL(url);
  const client = new HttpClient({
    name: 'The webhook',
    baseUrl: origin,
    network: networkFrom(settings),
    timeoutMs: TIMEOUT_MS,
    unavailableHint: '',
    retry: { attempts: 1, initialDelayMs: 0 },
  });
  const now = new Date();
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Signer(settings.text(secret_env)!).sign(id, now, body),
  };
  try {
    const request = {
      method: 'POST',
      path: pathname + search,
      headers,
      body,
      idempotent: true,
      signal,
    } as const;
    const response = await client.request(request);
    const message = `${host} answered ${response.status}.`;
    if (response.status >= 200 && response.status < 300) return { status: 'done', message };
    if (response.status === GONE) return { status: 'failed', message };
    return { status: 'retrying', message, waitMs: requestedWaitMs(response) };
  } catch (error) {
    signal.throwIfAborted();
    return { status: 'retrying', message: messageOf(error) };
  } finally {
    await client.close();
  }
}
