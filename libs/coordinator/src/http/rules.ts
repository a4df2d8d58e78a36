import { hasScope, missingScope, type Scope } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import type { Caller } from '../access.js';
import { ROUTE_RULES } from './routes.js';

export function requireScope(caller: Caller, scope: Scope): void {
  const missing = missingScope(caller, scope);
  if (missing) throw missing;
}

/** Throws unless the caller may use the route, such as `GET /runs/:id`. Nobody may use one without a rule. */
export function authorise(caller: Caller, route: string): void {
  const rule = ROUTE_RULES[route];
  if (!rule) {
    throw new AppError('forbidden', `${route} has no rule that says who may use it.`, {
      hint: 'This is a fault in Quarterdeck: add the route to ROUTES.',
      reason: 'no_rule',
    });
  }
  if (caller.session && !rule.agents) {
    throw new AppError('forbidden', 'A run token cannot use this route.', {
      hint: "Use the coordinator's own token.",
      reason: 'operator_only',
    });
  }
  if (rule.scope && !(rule.runners && hasScope(caller, 'runner'))) requireScope(caller, rule.scope);
}

/** Whether the route is one by which a client changes something. */
export function isClientChange(route: string): boolean {
  const scope = ROUTE_RULES[route]?.scope;
  return scope === 'orchestrator:write' || scope === 'admin';
}
