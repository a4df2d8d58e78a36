import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import type { Session } from '@quarterdeck/coordinator-protocol';
import type { SessionTurn } from './turn-state.js';

/** The ids of a session's parent, grandparent and so on. A resume can change a parent, so links may loop. */
export function ancestry(turns: readonly SessionTurn[]): (sessionId: string) => string[] {
  const parents = new Map(turns.map(({ session }) => [session.session_id, session.parent_session_id]));
  return (sessionId) => {
    const line = new Set([sessionId]);
    for (let id = parents.get(sessionId); id && !line.has(id); id = parents.get(id)) line.add(id);
    return [...line].slice(1);
  };
}

/** Asks the coordinator for each parent in turn. */
export async function descendsFrom(
  coordinator: CoordinatorClient,
  session: Session,
  ancestorId: string,
  signal: AbortSignal,
): Promise<boolean> {
  const seen = new Set([session.session_id]);
  let id: string | null | undefined = session.parent_session_id;
  while (id && !seen.has(id)) {
    if (id === ancestorId) return true;
    seen.add(id);
    id = (await coordinator.getSession(id, signal))?.parent_session_id;
  }
  return false;
}
