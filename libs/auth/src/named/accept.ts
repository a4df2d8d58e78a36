import { AppError, messageOf, type ServiceContext, withTimeLimit } from '@quarterdeck/base';
import { invalidToken, tokenExpired } from '../errors.js';
import type { Principal } from '../principal.js';
import { RecentChecks } from '../recent.js';
import { hashOf, NAMED_TOKEN_PREFIX } from '../token.js';
import { TOKEN_DATABASE_URL } from './settings.js';
import type { TokenRecord, TokenStore } from './store.js';

// With the second between the checks of an open stream, these keep a revocation within five seconds.
const KEEP_MS = 1000;
const QUERY_LIMIT_MS = 2500;

const ASK_AGAIN = 'Ask the operator for a new one, from `quarterdeck token create`.';

/** Checks the tokens of `quarterdeck token create`. While their database is down, none is accepted. */
export class NamedTokens {
  private readonly recent = new RecentChecks<TokenRecord>(KEEP_MS);
  private store: Promise<TokenStore> | undefined;

  constructor(private readonly context: Pick<ServiceContext, 'settings' | 'logger'>) {}

  /** Undefined for a token of another kind. A bad one of this kind is an error that says why. */
  async identify(token: string | undefined): Promise<Principal | undefined> {
    if (!token?.startsWith(NAMED_TOKEN_PREFIX)) return undefined;
    const hash = hashOf(token);
    const recheck = (): Promise<TokenRecord> => this.check(hash);
    const { name, owner, scopes } = await recheck();
    return { name, owner, scopes, recheck, tokenHash: hash };
  }

  async close(): Promise<void> {
    await this.store?.then(
      (store) => store.close(),
      () => undefined,
    );
  }

  /** Rejects unless the token with this hash is valid. */
  async check(hash: string): Promise<TokenRecord> {
    const record = await this.recent.get(hash, () => this.find(hash));
    if (record.expires_at !== null && record.expires_at <= Date.now()) throw tokenExpired(ASK_AGAIN);
    if (record.revoked_at !== null) throw invalidToken('This token has been revoked.', ASK_AGAIN);
    return record;
  }

  private async find(hash: string): Promise<TokenRecord> {
    const onTimeout = (): Error => new Error(`The database did not answer in ${QUERY_LIMIT_MS} ms.`);
    const record = await this.open()
      .then((store) => withTimeLimit({ ms: QUERY_LIMIT_MS, onTimeout }, () => store.find(hash)))
      .catch((error: unknown) => {
        // The caller is a stranger so far, so the database's address goes only to the log.
        this.context.logger.warn('named tokens cannot be checked', { reason: messageOf(error) });
        throw new AppError('unavailable', 'The database of named tokens does not answer.', {
          hint: "Try again. The server's log has the cause.",
          reason: 'tokens_unavailable',
        });
      });
    if (record) return record;
    throw invalidToken(
      'This token is not known here.',
      `Copy all of it. It must be made with this server's home folder, or its ${TOKEN_DATABASE_URL} or DATABASE_URL.`,
    );
  }

  private open(): Promise<TokenStore> {
    return (this.store ??= import('./store.js')
      .then(({ TokenStore }) => TokenStore.open(this.context.settings))
      .catch((error: unknown) => {
        this.store = undefined;
        throw error;
      }));
  }
}
