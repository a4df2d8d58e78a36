// The coordinator judges an agent by its run's token. One that only names itself in a header would pass there
// as a person, so it is judged here, where its own rights are not known.
import { AppError } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import type { Session } from '@quarterdeck/coordinator-protocol';
import { callerOf, runTokenOf } from '../caller.js';
import type { FacadeCall } from '../define-tool.js';
import { descendsFrom } from '../sessions/ancestry.js';

function namedCallerOf(context: FacadeCall): string | undefined {
  const { sessionId } = callerOf(context);
  return runTokenOf(context) ? undefined : sessionId;
}

/** For what changes a branch that is not the session's own. */
export function refuseNamedCaller(verb: 'merge' | 'publish', context: FacadeCall): void {
  if (!namedCallerOf(context)) return;
  throw new AppError('forbidden', `Without its run's token, an agent cannot show that it may ${verb}.`, {
    hint: 'Leave it to a person.',
  });
}

export async function checkDescendant(
  coordinator: CoordinatorClient,
  session: Session,
  context: FacadeCall,
): Promise<void> {
  const callerId = namedCallerOf(context);
  if (!callerId || (await descendsFrom(coordinator, session, callerId, context.signal))) return;
  throw new AppError('forbidden', `Session ${session.session_id} is not a descendant of yours.`, {
    hint: 'An agent can review and discard only the sessions that it started, and theirs.',
  });
}
