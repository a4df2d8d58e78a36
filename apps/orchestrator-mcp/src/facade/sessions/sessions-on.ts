import type { Redactor } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import { OwnSessions } from './own-sessions.js';
import type { Sessions } from './sessions.js';
import { UpstreamSessions } from './upstream-sessions.js';

/** The sessions of a coordinator, whichever kind it is. */
export async function sessionsOn(
  coordinator: CoordinatorClient,
  redactor: Redactor,
  signal: AbortSignal,
): Promise<Sessions> {
  return (await coordinator.isOurs(signal))
    ? new OwnSessions(coordinator, redactor)
    : new UpstreamSessions(coordinator, redactor);
}
