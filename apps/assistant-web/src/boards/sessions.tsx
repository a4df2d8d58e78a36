import type { ReactNode } from 'react';
import { formatDuration, formatWhen } from '../model/format.js';
import { type SessionNode, type AgentSession, treeOf } from '../model/tree.js';
import { Badge, Empty } from '../components.js';
import { type BoardProps, ListView, useList } from './list.js';

function rowOf({ session, children }: SessionNode): ReactNode {
  const { session_id, agent_name, status, status_reason, created_at, duration_ms, owner } = session;
  return (
    <li key={session_id}>
      <div className="line">
        <div className="grow">
          {agent_name ?? 'Agent'} <code className="muted">{session_id}</code>
          <small>
            {[owner && `Belongs to ${owner}`, formatWhen(created_at), status_reason]
              .filter(Boolean)
              .join(' · ')}
          </small>
        </div>
        {duration_ms !== undefined && <span className="muted duration">{formatDuration(duration_ms)}</span>}
        <Badge word={status} />
      </div>
      {children.length > 0 && <ul className="children">{children.map(rowOf)}</ul>}
    </li>
  );
}

export function Sessions(props: BoardProps): ReactNode {
  return (
    <ListView
      list={useList<AgentSession>(props, 'list_agent_sessions', 'sessions', 3000)}
      empty={
        <Empty title="No sessions">
          <p>Work that is handed to an agent shows here.</p>
        </Empty>
      }
    >
      {(sessions) => treeOf(sessions).map(rowOf)}
    </ListView>
  );
}
