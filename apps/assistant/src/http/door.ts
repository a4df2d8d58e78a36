import { createHmac } from 'node:crypto';
import { type Authenticate, isSameToken, loadToken, newToken, NO_AUTHENTICATION } from '@quarterdeck/auth';
import { isAppError, type Settings } from '@quarterdeck/base';
import { checkHostAndOrigin, type HostRules } from '@quarterdeck/http';
import { Refusal } from '../errors.js';

const SESSION_MS = 30 * 86_400_000;

/**
 * Who may come in: the servers' own token, Host and Origin rules, and browsers that were signed in by the link.
 * A session is a bearer token and no cookie, since a cookie would go to every other port of this host.
 */
export class Door {
  readonly corsOrigins: string[];
  private readonly rules: HostRules;
  /** Good until the assistant stops. */
  private readonly code = newToken();
  private readonly key: string;

  constructor(
    settings: Settings,
    host: string,
    private readonly authenticate: Authenticate,
  ) {
    this.rules = { host, allowedHosts: settings.list('MCP_ALLOWED_HOSTS') };
    this.key = authenticate === NO_AUTHENTICATION ? newToken() : loadToken(settings);
    this.corsOrigins = settings.list('ASSISTANT_CORS_ORIGINS').map((origin) => {
      if (/^https?:\/\/[^*]+$/i.test(origin) && URL.canParse(origin)) return new URL(origin).origin;
      throw settings.invalid('ASSISTANT_CORS_ORIGINS', 'a list of origins such as https://app.example.com');
    });
  }

  /** The code is in the fragment, which a browser sends to no server or proxy. */
  linkTo(origin: string): string {
    return this.authenticate === NO_AUTHENTICATION ? `${origin}/` : `${origin}/#code=${this.code}`;
  }

  checkPlace({ host, origin }: { host?: string; origin?: string }): void {
    try {
      checkHostAndOrigin(
        { host, origin: this.corsOrigins.includes(origin ?? '') ? undefined : origin },
        this.rules,
      );
    } catch (error) {
      throw isAppError(error) ? new Refusal(403, 'FORBIDDEN', `${error.message} ${error.hint}`) : error;
    }
  }

  async checkToken(token: string | undefined): Promise<void> {
    if (
      this.authenticate === NO_AUTHENTICATION ||
      (token && (this.isSession(token) || (await this.authenticate(token))))
    )
      return;
    throw new Refusal(
      401,
      'UNAUTHORIZED',
      'Send "Authorization: Bearer TOKEN". The token is MCP_AUTH_TOKEN, else the file "token" in the home folder.',
    );
  }

  /** Trades the link's code, or the token itself, for a session. */
  signIn(code: string): string {
    if (isSameToken(code, this.code) || isSameToken(code, this.key))
      return this.sessionUntil(String(Date.now() + SESSION_MS));
    throw new Refusal(
      401,
      'UNAUTHORIZED',
      'This link or token is not valid. Open the link that the assistant printed when it last started.',
    );
  }

  private isSession(token: string): boolean {
    const [, expiry] = /^session\.(\d+)\./.exec(token) ?? [];
    return (
      expiry !== undefined && Number(expiry) > Date.now() && isSameToken(token, this.sessionUntil(expiry))
    );
  }

  /** Signed with the token, so it survives a restart and ends when the token is changed. */
  private sessionUntil(expiry: string): string {
    return `session.${expiry}.${createHmac('sha256', this.key).update(`assistant session ${expiry}`).digest('base64url')}`;
  }
}
