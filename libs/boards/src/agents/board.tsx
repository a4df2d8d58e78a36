import type { ReactNode } from 'react';
import type { BoardProps } from '../board.js';
import { AgentView } from './details.js';
import { AgentList } from './list.js';

export function AgentsBoard({ server, route: { parts, query }, call }: BoardProps): ReactNode {
  const [name, tab] = parts;
  return name ? (
    <AgentView key={name} server={server} name={name} tab={tab} />
  ) : (
    <AgentList server={server} query={query} call={call} />
  );
}
