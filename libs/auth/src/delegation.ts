// A service never passes its user's token on. It calls with its own, and names the user whose rights apply.
import { AppError, isRecord, parseJson } from '@quarterdeck/base';
import type { Principal } from './principal.js';
import { hasScope, isScope } from './scopes.js';

/** The key in an MCP call's `_meta`, and the experimental capability of a server that honours it. */
export const ON_BEHALF_META = 'quarterdeck/on_behalf_of';
/** The same for the coordinator. */
export const ON_BEHALF_HEADER = 'x-quarterdeck-on-behalf-of';

/** The value for either. It is ASCII, whatever a provider calls its users. */
export const onBehalfOf = ({ name, owner, scopes }: Principal): string =>
  Buffer.from(JSON.stringify({ name, owner, scopes })).toString('base64url');

const isName = (value: unknown): value is string =>
  typeof value === 'string' && /^[^\p{Cc}\p{Cs}]{1,300}$/u.test(value);

/** Whose rights apply to a call that may name a user. Only `admin` may name one, so nobody gains a right by it. */
export function actingAs(caller: Principal, named: unknown): Principal {
  if (named === undefined) return caller;
  if (!hasScope(caller, 'admin')) {
    throw new AppError('forbidden', `${caller.name} may not call on behalf of another.`, {
      hint: 'A service that serves several people needs a token with the scope admin.',
      reason: 'not_a_service',
    });
  }
  const user = typeof named === 'string' && parseJson(Buffer.from(named, 'base64url').toString());
  const { name, owner, scopes } = isRecord(user) ? user : {};
  if (isName(name) && isName(owner) && Array.isArray(scopes) && scopes.every(isScope))
    return { name, owner, scopes, via: caller.name, recheck: caller.recheck };
  throw new AppError('invalid_input', 'The user on whose behalf this call is made cannot be read.', {
    hint: 'Send {"name", "owner", "scopes"} as JSON in base64url.',
  });
}
