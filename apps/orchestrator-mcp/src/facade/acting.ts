import { hasScope, OPERATOR, UNNAMED_CALLERS } from '@quarterdeck/auth';
import { cannotKeepOwnersApart, type CoordinatorClient } from '@quarterdeck/coordinator-client';
import { type CallerIdentity, OWNERS_LEVEL } from '@quarterdeck/coordinator-protocol';
import { type CallerRequest, runTokenOf } from './caller.js';
import type { Connect } from './services.js';
import { hasLevel, hasLevelNow } from './sessions/api-level.js';

/**
 * The coordinator as this caller may use it. An agent acts with its run's token. A person's token is never
 * passed on: the facade sends its own, and names the person if they have a name of their own.
 */
export async function coordinatorFor(
  request: CallerRequest,
  connect: Connect,
  signal: AbortSignal,
): Promise<CoordinatorClient> {
  const { principal } = request;
  const token = runTokenOf(request);
  if (token) {
    const client = await connect(signal);
    // No other coordinator knows run tokens.
    return (await client.isOurs(signal)) ? client.withRunToken(token) : client;
  }
  if (hasScope(principal, 'admin')) {
    const client = await connect(signal);
    return !UNNAMED_CALLERS.includes(principal.name) && (await client.isOurs(signal))
      ? client.onBehalfOf(principal)
      : client;
  }
  const client = await connect(signal, OWNERS_LEVEL);
  if (await hasLevelNow(client, OWNERS_LEVEL, signal)) return client.onBehalfOf(principal);
  throw cannotKeepOwnersApart(await client.apiLevel(signal));
}

/** Only the coordinator knows whose calls these are, since the facade's own token may be a person's. */
export async function identityOn(
  coordinator: CoordinatorClient,
  signal: AbortSignal,
): Promise<Pick<CallerIdentity, 'owner' | 'scopes'>> {
  return (await hasLevel(coordinator, OWNERS_LEVEL, signal))
    ? coordinator.caller(signal)
    : { owner: OPERATOR, scopes: ['admin'] };
}
