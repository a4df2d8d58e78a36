import { createHmac } from 'node:crypto';
import {
  type Authenticate,
  identify,
  isSameToken,
  loadToken,
  newToken,
  NO_AUTHENTICATION,
  type Principal,
  TOKEN_HOLDER,
} from '@quarterdeck/auth';
import { AppError, type Settings } from '@quarterdeck/base';
import { ALLOWED_HOSTS_SETTING, checkHostAndOrigin, type HostRules } from '@quarterdeck/http';
import { SETTINGS } from '../settings.js';

/** A browser is signed in by the shared token or the printed link, so it has that token's rights. */
const BROWSER: Principal = { ...TOKEN_HOLDER, name: 'browser' };
const SESSION_MS = 30 * 86_400_000;

/**
 * Checks a request's Host and Origin, and finds its principal: a token's holder, or a browser that has signed in.
 * A browser's session is a bearer token and no cookie, since a cookie would go to every other port of this host.
 */
export class RequestGuard {
  readonly corsOrigins: string[];
  private readonly rules: HostRules;
  /** The link's code works until the assistant stops. */
  private readonly code = newToken();
  private readonly key: string;

  constructor(
    settings: Settings,
    host: string,
    private readonly authenticate: Authenticate,
  ) {
    this.rules = { host, allowedHosts: settings.get(ALLOWED_HOSTS_SETTING) };
    this.key = authenticate === NO_AUTHENTICATION ? newToken() : loadToken(settings);
    this.corsOrigins = settings.get(SETTINGS.corsOrigins);
  }

  /** The code is in the fragment, which a browser sends to no server or proxy. */
  linkTo(origin: string): string {
    return this.authenticate === NO_AUTHENTICATION ? `${origin}/` : `${origin}/#code=${this.code}`;
  }

  checkHostAndOrigin({ host, origin }: { host?: string; origin?: string }): void {
    checkHostAndOrigin(
      { host, origin: this.corsOrigins.includes(origin ?? '') ? undefined : origin },
      this.rules,
    );
  }

  async identify(token: string | undefined): Promise<Principal> {
    return token && this.isSession(token) ? BROWSER : identify(this.authenticate, token);
  }

  /** Trades the link's code, or the token itself, for a session. */
  signIn(code: string): string {
    if (isSameToken(code, this.code) || isSameToken(code, this.key))
      return this.sessionUntil(String(Date.now() + SESSION_MS));
    throw new AppError('authentication', 'This link or token is not valid.', {
      hint: 'Open the link that the assistant printed when it last started.',
    });
  }

  private isSession(token: string): boolean {
    const [, expiry] = /^session\.(\d+)\./.exec(token) ?? [];
    return (
      expiry !== undefined && Number(expiry) > Date.now() && isSameToken(token, this.sessionUntil(expiry))
    );
  }

  /** A session is signed with the token, so it survives a restart and ends when the token is changed. */
  private sessionUntil(expiry: string): string {
    return `session.${expiry}.${createHmac('sha256', this.key).update(`assistant session ${expiry}`).digest('base64url')}`;
  }
}
