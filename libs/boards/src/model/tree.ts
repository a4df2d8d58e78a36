import type { Session } from './session.js';

export interface TreeRow {
  session: Session;
  depth: number;
}

/** The parents that the sessions name, and that are not among them. */
export function missingParents(sessions: Session[]): string[] {
  const known = new Set(sessions.map(({ session_id }) => session_id));
  const parents = new Set(sessions.flatMap(({ parent_session_id }) => parent_session_id ?? []));
  return [...parents].filter((id) => !known.has(id));
}

/**
 * Takes sessions newest first, and puts each under its parent, oldest first. A tree stands where its newest
 * session would, so that new work under an old parent is at the top.
 */
export function treeOf(sessions: Session[]): TreeRow[] {
  const byId = new Map(sessions.map((session) => [session.session_id, session]));
  const parentOf = (session: Session): Session | undefined => byId.get(session.parent_session_id ?? '');
  const children = new Map<Session | undefined, Session[]>();
  for (const session of byId.values())
    children.set(parentOf(session), [session, ...(children.get(parentOf(session)) ?? [])]);
  const rootOf = (session: Session): Session => {
    const parent = parentOf(session);
    return parent ? rootOf(parent) : session;
  };
  const rowsOf = (session: Session, depth: number): TreeRow[] => [
    { session, depth },
    ...(children.get(session) ?? []).flatMap((child) => rowsOf(child, depth + 1)),
  ];
  return [...new Set([...byId.values()].map(rootOf))].flatMap((root) => rowsOf(root, 0));
}
