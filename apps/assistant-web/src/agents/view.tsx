import './agents.css';
import type { ReactNode } from 'react';
import type { ServerViewProps } from '../frame/views.js';
import { AgentView } from './details.js';
import { AgentList } from './list.js';

export function AgentsView({ server, route: { parts, query } }: ServerViewProps): ReactNode {
  const [name, tab] = parts;
  return name ? (
    <AgentView key={name} server={server.name} name={name} tab={tab} />
  ) : (
    <AgentList server={server.name} query={query} />
  );
}
