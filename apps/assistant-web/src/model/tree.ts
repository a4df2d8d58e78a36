export interface Session {
  session_id: string;
  parent_session_id: string | null;
  agent_name: string | null;
  status: string;
  status_reason?: string;
  created_at: string;
  duration_ms?: number;
}

export interface Branch {
  session: Session;
  children: Branch[];
}

/** Takes sessions newest first. Children come oldest first; one whose parent is not listed becomes a root. */
export function treeOf(sessions: Session[]): Branch[] {
  const branches = new Map(
    sessions.map((session): [string, Branch] => [session.session_id, { session, children: [] }]),
  );
  const roots: Branch[] = [];
  for (const branch of branches.values()) {
    const parent = branches.get(branch.session.parent_session_id ?? '');
    if (parent) parent.children.unshift(branch);
    else roots.push(branch);
  }
  return roots;
}
