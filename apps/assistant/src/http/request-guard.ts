import {
  type Authenticate,
  BROWSER,
  challengeFor,
  hostRulesFor,
  identify,
  isSameToken,
  loadToken,
  newToken,
  NO_AUTHENTICATION,
  type OAuth,
  type Principal,
} from '@quarterdeck/auth';
import { AppError, isAppError, type Settings } from '@quarterdeck/base';
import { checkHostAndOrigin, type HostRules } from '@quarterdeck/http';
import { SETTINGS } from '../settings.js';
import { Sessions } from '../sign-in/sessions.js';
import { meetsRule, refusalUnder, type AccessRule } from './access.js';

interface GuardOptions {
  host: string;
  authenticate: Authenticate;
  oauth: OAuth | undefined;
  /** By default a new one. */
  linkCode?: string;
  /** The servers' names in scopes. */
  scopeNames: () => string[];
}

const invalidCode = (cause = ''): AppError =>
  new AppError('authentication', `This link or token is not valid. ${cause}`.trim(), {
    hint: 'Open the link that the assistant printed when it last started, or ask the operator for a token.',
  });

/**
 * Checks a request's Host and Origin, and finds its principal: a token's holder, or a browser that has signed in.
 * A browser's session is a bearer token and no cookie, since a cookie would go to every other port of this host.
 */
export class RequestGuard {
  readonly corsOrigins: string[];
  private readonly rules: HostRules;
  /** The link's code works until the assistant stops, or the `quarterdeck up` that runs it. */
  private readonly code: string;
  private readonly key: string;
  private readonly sessions: Sessions;
  private readonly isOpen: boolean;

  constructor(
    settings: Settings,
    private readonly options: GuardOptions,
  ) {
    const { host, authenticate, oauth } = options;
    this.code = options.linkCode ?? newToken();
    this.rules = hostRulesFor(settings, host, oauth);
    this.isOpen = authenticate === NO_AUTHENTICATION;
    this.key = this.isOpen ? newToken() : loadToken(settings);
    this.sessions = new Sessions(this.key);
    this.corsOrigins = settings.get(SETTINGS.corsOrigins);
  }

  /** The code is in the fragment, which a browser sends to no server or proxy. */
  linkTo(origin: string): string {
    return this.isOpen ? `${origin}/` : `${origin}/#code=${this.code}`;
  }

  checkHostAndOrigin({ host, origin }: { host?: string; origin?: string }): void {
    checkHostAndOrigin(
      { host, origin: this.corsOrigins.includes(origin ?? '') ? undefined : origin },
      this.rules,
    );
  }

  async identify(token: string | undefined): Promise<Principal> {
    const { authenticate } = this.options;
    const session = token ? this.sessions.read(token) : undefined;
    if (!session) return identify(authenticate, token);
    const principal = session.token === undefined ? BROWSER : await identify(authenticate, session.token);
    return { ...principal, expiresAt: Math.min(session.expiresAt, principal.expiresAt ?? Infinity) };
  }

  allows(principal: Principal, rule: AccessRule): boolean {
    return meetsRule(principal, rule, this.options.scopeNames());
  }

  require(principal: Principal, rule: AccessRule): void {
    if (!this.allows(principal, rule)) throw refusalUnder(rule, principal);
  }

  /** The `WWW-Authenticate` header that tells an OAuth client how to cure a refusal. */
  challengeFor(error: AppError): string | undefined {
    return this.options.oauth && challengeFor(this.options.oauth, error);
  }

  /** Trades the link's code, or a token, for a session. A session buys no other, so it cannot be extended. */
  async signIn(code: string, isFromLink = false): Promise<{ token: string; principal: Principal }> {
    if (isSameToken(code, this.code) || isSameToken(code, this.key))
      return { token: this.sessions.create(), principal: BROWSER };
    // Otherwise a link from Bob would have Alice write into his threads.
    if (isFromLink) throw invalidCode();
    let principal: Principal | undefined;
    try {
      if (!this.isOpen) principal = await this.options.authenticate(code);
    } catch (error) {
      throw isAppError(error, 'authentication') ? invalidCode(error.message) : error;
    }
    if (!principal) throw invalidCode();
    this.require(principal, '*:read');
    return { token: this.sessions.create(code), principal };
  }

  async close(): Promise<void> {
    await this.options.authenticate.close?.();
  }
}
