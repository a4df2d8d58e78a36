import { hasScope, missingScope, type Scope } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import type { Caller } from '../access.js';

/** Who may use a route. Which sessions it then shows or changes is up to `access.ts`. */
export interface Rule {
  /** Null lets in everybody who has a valid token. */
  scope: Scope | null;
  /** A run's token may use it. */
  agents?: true;
  /** So may the scope `runner`, for the part that a runner needs. */
  runners?: true;
}

const ANYBODY: Rule = { scope: null, agents: true };
const READ: Rule = { scope: 'orchestrator:read', agents: true };
const READ_OR_RUNNER: Rule = { ...READ, runners: true };
const READ_BY_PEOPLE: Rule = { scope: 'orchestrator:read' };
const WRITE: Rule = { scope: 'orchestrator:write', agents: true };
const RUNNER: Rule = { scope: 'runner' };

export const ROUTE_RULES: Readonly<Record<string, Rule>> = {
  'GET /health': ANYBODY,
  'GET /caller': ANYBODY,
  'GET /sse/sessions': READ_BY_PEOPLE,
  'GET /agents': READ,
  'GET /agents/:name': READ,

  'POST /runs': WRITE,
  'GET /runs': READ,
  'GET /runs/:id': READ_OR_RUNNER,
  'POST /runs/:id/stop': WRITE,
  'GET /requests/:id': READ_OR_RUNNER,
  'POST /requests/:id/answer': WRITE,
  // A merge, publish or discard needs `orchestrator:write`, which only the body shows.
  'POST /jobs': READ,
  'GET /jobs/:id': READ,

  'GET /attention': READ_BY_PEOPLE,
  'GET /sessions': READ,
  'POST /sessions/wait': READ,
  'GET /sessions/:id': READ_OR_RUNNER,
  'GET /sessions/:id/status': READ,
  'GET /sessions/:id/result': READ,
  'GET /sessions/:id/events': READ,
  'GET /sessions/:id/affinity': READ,
  'POST /sessions/:id/stop': WRITE,
  'DELETE /sessions/:id': WRITE,

  'GET /runners': READ_BY_PEOPLE,
  // A runner may only deregister, with `?self=true`.
  'DELETE /runners/:id': { scope: 'admin', runners: true },

  'POST /runner/register': RUNNER,
  'POST /runner/heartbeat': RUNNER,
  'GET /runner/runs': RUNNER,
  'POST /runner/runs/:id/started': RUNNER,
  'POST /runner/runs/:id/progress': RUNNER,
  'POST /runner/runs/:id/worktree': RUNNER,
  'POST /runner/runs/:id/sandbox': RUNNER,
  'POST /runner/runs/:id/requests': RUNNER,
  'POST /runner/runs/:id/completed': RUNNER,
  'POST /runner/runs/:id/failed': RUNNER,
  'POST /runner/runs/:id/stopped': RUNNER,
  'POST /runner/requests/:id/cancel': RUNNER,
  'POST /runner/jobs/:id': RUNNER,
  'POST /runner/sessions/:id/status': RUNNER,
  'GET /runner/sessions/:id/rest': RUNNER,
  'POST /runner/sessions/:id/merged': RUNNER,
  'POST /sessions/:id/bind': RUNNER,
  'PATCH /sessions/:id/metadata': RUNNER,
  'POST /sessions/:id/events': RUNNER,
  'POST /sessions/:id/events/batch': RUNNER,
};

export function requireScope(caller: Caller, scope: Scope): void {
  const missing = missingScope(caller, scope);
  if (missing) throw missing;
}

/** Throws unless the caller may use the route, such as `GET /runs/:id`. Nobody may use one without a rule. */
export function authorise(caller: Caller, route: string): void {
  const rule = ROUTE_RULES[route];
  if (!rule) {
    throw new AppError('forbidden', `${route} has no rule that says who may use it.`, {
      hint: 'This is a fault in Quarterdeck: add the route to ROUTE_RULES.',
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
