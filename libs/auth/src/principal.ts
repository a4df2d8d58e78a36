import { AppError } from '@quarterdeck/base';
import { hasScope, type Scope } from './scopes.js';

/** Who is calling. The transport establishes it, and it travels with the call to the handler. */
export interface Principal {
  /** For audit lines. */
  readonly name: string;
  readonly scopes: readonly Scope[];
  /** Whose the todos, sessions and threads are that it makes. Without `admin` it sees no others. */
  readonly owner: string;
  /** The name of the service that makes the call on its behalf. */
  readonly via?: string;
  /** Set for an agent, which acts as its session and with its run's token. */
  readonly run?: { sessionId: string; token: string; traceparent?: string };
  /** When its token ends, in epoch milliseconds. */
  readonly expiresAt?: number;
  /** Set for a named token. It rejects once that is revoked or has expired. */
  readonly recheck?: () => Promise<unknown>;
  /** Set for a named token, so that stored work can be checked against it by `Authenticate.recheck`. */
  readonly tokenHash?: string;
  /** Its token came from the OAuth provider, which its client can ask for more scopes. */
  readonly isOAuth?: true;
}

/** Owns what is made on stdio, in the terminal or with the shared token, and all that was stored without an owner. */
export const OPERATOR = 'operator';

/** Whoever started the process: the client on stdio, or the person at the terminal. */
export const LOCAL_USER: Principal = { name: 'local', scopes: ['admin'], owner: OPERATOR };
/** Whoever holds the token that a deployment's servers share. */
export const TOKEN_HOLDER: Principal = { name: 'shared-token', scopes: ['admin'], owner: OPERATOR };
/** Whoever reaches a server that was started with `--no-auth`. */
export const ANONYMOUS: Principal = { name: 'anonymous', scopes: ['admin'], owner: OPERATOR };
/** A browser that was signed in by the assistant's link or the shared token. */
export const BROWSER: Principal = { name: 'browser', scopes: ['admin'], owner: OPERATOR };

/** The callers that stand for no one person. No token may have their names. */
export const UNNAMED_CALLERS = [LOCAL_USER, TOKEN_HOLDER, ANONYMOUS, BROWSER].map(({ name }) => name);

/** An agent, which may use the orchestrator as its own session and nothing else. */
export function agentPrincipal(sessionId: string, token: string, traceparent?: string): Principal {
  const name = `session:${sessionId}`;
  return { name, scopes: ['orchestrator:write'], owner: name, run: { sessionId, token, traceparent } };
}

/** The one owner whose data the principal may see. Undefined for `admin`, who sees all. */
export const visibleOwner = (principal: Principal): string | undefined =>
  hasScope(principal, 'admin') ? undefined : principal.owner;

/** Equal for principals that are shown the same things, and so may share a cache or a watch. */
export const viewKeyOf = ({ name, owner, scopes }: Principal): string =>
  JSON.stringify([name, owner, scopes]);

/** Why the principal may not do what needs this scope; undefined if it may. */
export function missingScope(principal: Principal, wanted: Scope): AppError | undefined {
  if (hasScope(principal, wanted)) return undefined;
  return new AppError('forbidden', `${principal.name} lacks the scope ${wanted}.`, {
    hint: `Use a token that has it. The operator makes one with \`quarterdeck token create NAME --scope ${wanted}\`.`,
    reason: 'missing_scope',
    details: { scope: wanted },
  });
}
