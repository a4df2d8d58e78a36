export interface AgentSession {
  session_id: string;
  /** Only for an admin. */
  owner?: string;
  parent_session_id: string | null;
  agent_name: string | null;
  status: string;
  status_reason?: string;
  created_at: string;
  duration_ms?: number;
}

export interface SessionNode {
  session: AgentSession;
  children: SessionNode[];
}

/** Takes sessions newest first. Children come oldest first; one whose parent is not listed becomes a root. */
export function treeOf(sessions: AgentSession[]): SessionNode[] {
  const nodes = new Map(
    sessions.map((session): [string, SessionNode] => [session.session_id, { session, children: [] }]),
  );
  const roots: SessionNode[] = [];
  for (const node of nodes.values()) {
    const parent = nodes.get(node.session.parent_session_id ?? '');
    if (parent) parent.children.unshift(node);
    else roots.push(node);
  }
  return roots;
}
