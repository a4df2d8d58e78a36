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
