import { AppError } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import type { Session } from '@quarterdeck/coordinator-protocol';
import { namedCallerOf } from '../caller.js';
import type { FacadeCall } from '../define-tool.js';
import { descendsFrom } from '../sessions/ancestry.js';

/** A merge or a push changes a branch that is not the session's own, which takes known rights. */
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
