import { type Access, hasScope, missingScope, type Principal } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';

/** What a route asks of its caller. `*:read` is that access to at least one server, and `read` to all. */
export type AccessRule = 'public' | 'read' | 'admin' | `*:${Access}`;

/** Part of every route's definition. The rule is enforced from there, and shown in /openapi.json. */
export const ruled = (rule: AccessRule): { 'x-scope': AccessRule; security?: [] } => ({
  'x-scope': rule,
  ...(rule === 'public' && { security: [] }),
});

/** `servers` are the servers' names in scopes. */
export function meetsRule(principal: Principal, rule: AccessRule, servers: string[]): boolean {
  if (rule === 'public') return true;
  if (rule === 'read' || rule === 'admin') return hasScope(principal, rule);
  return servers.some((server) => hasScope(principal, `${server}:${rule === '*:read' ? 'read' : 'write'}`));
}

export function refusalUnder(rule: AccessRule, principal: Principal): AppError {
  const access = rule === '*:write' ? 'write' : 'read';
  return (
    (rule === 'read' || rule === 'admin' ? missingScope(principal, rule) : undefined) ??
    new AppError('forbidden', `${principal.name} lacks the scope ${access} on every server.`, {
      hint: `Ask the operator for ${access}, or for one server's, such as todo:${access}.`,
      reason: 'missing_scope',
    })
  );
}
