import type { ReactNode } from 'react';
import { webAddress } from '../model/format.js';
import { Badge, Empty, OutsideLink } from '../components.js';
import { type BoardProps, ListView, useList } from './list.js';

interface Agent {
  name: string;
  status: string;
  status_reason: string | null;
  project: string | null;
  role: string | null;
  last_task: string | null;
  pull_request_url?: string;
  pull_request_state?: string;
  review?: string;
}

export function Agents(props: BoardProps): ReactNode {
  return (
    <ListView
      list={useList<Agent>(props, 'list_agents', 'agents', 10_000)}
      empty={
        <Empty title="No agents">
          <p>Ask the chat to create one.</p>
        </Empty>
      }
    >
      {(agents) =>
        agents.map((agent) => (
          <li key={agent.name} className="line">
            <div className="grow">
              {agent.name}{' '}
              <span className="muted">{[agent.project, agent.role].filter(Boolean).join(' · ')}</span>
              <small>{agent.last_task}</small>
              <small>{agent.status_reason}</small>
              {agent.pull_request_url && (
                <small>
                  <OutsideLink href={webAddress(agent.pull_request_url)}>Pull request</OutsideLink>{' '}
                  {[agent.pull_request_state, agent.review?.replace('_', ' ')].filter(Boolean).join(', ')}
                </small>
              )}
            </div>
            <Badge word={agent.status} />
          </li>
        ))
      }
    </ListView>
  );
}
