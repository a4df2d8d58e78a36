import { AppError, clip } from '@quarterdeck/base';
import { HttpClient, type Network } from '@quarterdeck/http';
import * as z from 'zod';
import type { Credentials } from './credentials.js';

export interface Auth0Options {
  /** The tenant, such as `https://example.eu.auth0.com`. */
  url: string | URL;
  clientId: string;
  clientSecret: string;
  audience: string;
  timeoutMs: number;
  network?: Network;
  /** Sees each new token before it is used, so that it can be masked. */
  onToken?: (token: string) => void;
  /** A monotonic clock, in milliseconds. */
  now?: () => number;
}

const Grant = z.object({ access_token: z.string().min(1), expires_in: z.number().default(3600) });
const Denial = z.object({ error: z.string(), error_description: z.string().optional() });
const RENEW_EARLY_MS = 60_000;

/** Tokens from the client-credentials grant. Concurrent callers share one request. */
export class Auth0Tokens implements Credentials {
  readonly repair =
    "Check that AUTH0_DOMAIN and AUTH0_AUDIENCE are the coordinator's, and that the application may call that API.";
  private readonly http: HttpClient;
  private readonly now: () => number;
  private current: { token: string; renewAt: number; expiresAt: number } | undefined;
  private renewal: Promise<string> | undefined;

  constructor(private readonly options: Auth0Options) {
    const { url, network, timeoutMs, now = () => performance.now() } = options;
    this.now = now;
    this.http = new HttpClient({
      name: 'Auth0',
      baseUrl: url,
      network,
      timeoutMs,
      unavailableHint: 'Check AUTH0_DOMAIN and the network.',
    });
  }

  async token(): Promise<string> {
    if (this.current && this.now() < this.current.renewAt) return this.current.token;
    try {
      return await (this.renewal ??= this.renew().finally(() => (this.renewal = undefined)));
    } catch (error) {
      // Renewal starts early, so a short outage of Auth0 need not be one of ours.
      if (this.current && this.now() < this.current.expiresAt) return this.current.token;
      throw error;
    }
  }

  discard(token: string): void {
    if (this.current?.token === token) this.current = undefined;
  }

  close(): Promise<void> {
    return this.http.close();
  }

  private async renew(): Promise<string> {
    const { clientId, clientSecret, audience, onToken } = this.options;
    const askedAt = this.now();
    const response = await this.http.request({
      method: 'POST',
      path: '/oauth/token',
      json: { grant_type: 'client_credentials', client_id: clientId, client_secret: clientSecret, audience },
      idempotent: true,
    });
    const grant = Grant.safeParse(response.json()).data;
    if (response.status !== 200 || !grant) throw explainDenial(response.status, response.json());
    const { access_token: token } = grant;
    const lifeMs = grant.expires_in * 1000;
    onToken?.(token);
    this.current = { token, expiresAt: askedAt + lifeMs, renewAt: askedAt + lifeMs - RENEW_EARLY_MS };
    return token;
  }
}

function explainDenial(status: number, body: unknown): AppError {
  if (status === 429 || status >= 500) {
    return new AppError('unavailable', `Auth0 gave no token (HTTP ${status}).`, {
      hint: 'Try again shortly.',
    });
  }
  const denial = Denial.safeParse(body).data;
  const reason = clip(denial?.error_description ?? denial?.error ?? `HTTP ${status}`, 300);
  return new AppError('authentication', `Auth0 gave no token: ${reason}`, {
    hint: 'Check AUTH0_DOMAIN, AUTH0_AUDIENCE, AUTH0_RUNNER_CLIENT_ID and AUTH0_RUNNER_CLIENT_SECRET, or run `npx nx secrets orchestrator-mcp`.',
  });
}
