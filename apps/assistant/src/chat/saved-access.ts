import {
  type Authenticate,
  hashOf,
  loadToken,
  NO_AUTHENTICATION,
  type Principal,
  UNNAMED_CALLERS,
} from '@quarterdeck/auth';
import { AppError, type Settings } from '@quarterdeck/base';

/** A user's rights as they are stored with work that outlasts the process. No token is among them. */
export interface SavedUser extends Pick<Principal, 'name' | 'owner' | 'scopes' | 'expiresAt' | 'tokenHash'> {
  /** Set where the rights come from the shared token, and so end when that is changed. */
  sharedKey?: string;
}

const ended = (): Promise<never> =>
  Promise.reject(
    new AppError('authentication', 'The token with which this began is no longer accepted.', {
      hint: 'Sign in, and ask again.',
    }),
  );

/** Stores a user's rights, and gives them back so that they still end with the user's token. */
export class SavedAccess {
  private readonly sharedKey: string | undefined;

  constructor(
    private readonly authenticate: Authenticate,
    settings: Settings,
  ) {
    if (authenticate !== NO_AUTHENTICATION) this.sharedKey = hashOf(`assistant work ${loadToken(settings)}`);
  }

  save({ name, owner, scopes, expiresAt, tokenHash }: Principal): SavedUser {
    const sharedKey = UNNAMED_CALLERS.includes(name) ? this.sharedKey : undefined;
    return { name, owner, scopes, expiresAt, tokenHash, sharedKey };
  }

  restore({ sharedKey, ...user }: SavedUser): Principal {
    const { tokenHash } = user;
    if (tokenHash) return { ...user, recheck: () => this.authenticate.recheck?.(tokenHash) ?? ended() };
    return sharedKey && sharedKey !== this.sharedKey ? { ...user, recheck: ended } : user;
  }
}
