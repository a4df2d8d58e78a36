import { AppError } from '@quarterdeck/base';

export type Access = 'read' | 'write';

/** `write` includes `read`, a bare one covers every server, and `admin` covers everything. */
type Scope = Access | `${string}:${Access}` | 'runner' | 'admin';

/** Who is calling. The transport establishes it, and it travels with the call to the handler. */
export interface Principal {
  /** For audit lines. Two principals of one name have the same rights. */
  readonly name: string;
  readonly scopes: readonly Scope[];
  /** Set for an agent, which acts as its session and with its run's token. */
  readonly run?: { sessionId: string; token: string };
}

/** Whoever started the process: the client on stdio, or the person at the terminal. */
export const LOCAL_USER: Principal = { name: 'local', scopes: ['admin'] };
/** Whoever holds the token that a deployment's servers share. */
export const TOKEN_HOLDER: Principal = { name: 'shared-token', scopes: ['admin'] };
/** Whoever reaches a server that was started with `--no-auth`. */
export const ANONYMOUS: Principal = { name: 'anonymous', scopes: ['admin'] };

/** An agent, which may use the orchestrator as its own session and nothing else. */
export function agentPrincipal(sessionId: string, token: string): Principal {
  return { name: `session:${sessionId}`, scopes: ['orchestrator:write'], run: { sessionId, token } };
}

export function hasScope({ scopes }: Principal, wanted: Scope): boolean {
  const [, server = '', access] = /^(.+:)?(read|write)$/.exec(wanted) ?? [];
  const enough = access ? [access, 'write'].flatMap((each) => [each, server + each]) : [wanted];
  return scopes.some((scope) => scope === 'admin' || enough.includes(scope));
}

/** Why the principal may not do what needs this scope; undefined if it may. */
export function missingScope(principal: Principal, wanted: Scope): AppError | undefined {
  if (hasScope(principal, wanted)) return undefined;
  return new AppError('forbidden', `${principal.name} lacks the scope ${wanted}.`, {
    hint: 'Use a token that has it.',
    reason: 'missing_scope',
  });
}
