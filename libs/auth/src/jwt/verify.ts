import { isAppError, messageOf } from '@quarterdeck/base';
import { errors, type JWTPayload, jwtVerify, type JWTVerifyGetKey, type JWTVerifyOptions } from 'jose';
import { invalidToken, tokenExpired } from '../errors.js';
import { RecentChecks } from '../recent.js';
import { isScope, type Scope } from '../scopes.js';
import { hashOf } from '../token.js';

/** @limit The difference between our clock and an OAuth provider's that a token's times may show. */
const CLOCK_TOLERANCE_SECONDS = 5;
/** A withdrawn key goes on working for this long after we have noticed. */
const KEEP_MS = 5000;

export type Claims = JWTPayload & { exp: number };

export const expiryOf = ({ exp }: Claims): number => (exp + CLOCK_TOLERANCE_SECONDS) * 1000;

/** Providers write `scope` or `scp`, as text or as a list. Scopes that are not ours are left out. */
export function scopesIn({ scope, scp }: JWTPayload): Scope[] {
  const given = scope ?? scp;
  return (Array.isArray(given) ? given : typeof given === 'string' ? given.split(' ') : []).filter(isScope);
}

/** A bad token is an `authentication` error. It is `unavailable` if the keys could never be fetched. */
export function claimsReader(
  keys: JWTVerifyGetKey,
  { requiredClaims = [], ...rules }: JWTVerifyOptions,
  hint: string,
): (token: string) => Promise<Claims> {
  const recent = new RecentChecks<Claims>(KEEP_MS);
  const options = {
    ...rules,
    requiredClaims: ['exp', ...requiredClaims],
    clockTolerance: CLOCK_TOLERANCE_SECONDS,
  };
  const verify = async (token: string): Promise<Claims> => {
    try {
      return (await jwtVerify<Claims>(token, keys, options)).payload;
    } catch (error) {
      if (isAppError(error)) throw error;
      if (error instanceof errors.JWTExpired) throw tokenExpired('Fetch a new one.');
      throw invalidToken(`This token is not accepted (${messageOf(error)}).`, hint);
    }
  };
  return async (token) => {
    const claims = await recent.get(hashOf(token), () => verify(token));
    if (Date.now() >= expiryOf(claims)) throw tokenExpired('Fetch a new one.');
    return claims;
  };
}
