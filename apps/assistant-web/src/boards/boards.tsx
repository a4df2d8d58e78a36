import type { ServerStatus } from '@quarterdeck/assistant-wire';
import type { ReactNode } from 'react';
import { AttachedServers, Empty, Hint, Loading } from '../components.js';
import { Agents } from './agents.js';
import { Processes } from './processes.js';
import { Sessions } from './sessions.js';
import { Todos } from './todos/board.js';

const BOARDS = {
  Todos: { server: 'todo-mcp', Board: Todos },
  Processes: { server: 'supervisord-mcp', Board: Processes },
  Agents: { server: 'coder-fleet-mcp', Board: Agents },
  Sessions: { server: 'orchestrator-mcp', Board: Sessions },
};

export type View = keyof typeof BOARDS;

/** The status names only the servers that the person has a scope for. */
export const viewsFor = (servers: ServerStatus[]): View[] =>
  (Object.keys(BOARDS) as View[]).filter((view) => servers.some(({ name }) => name === BOARDS[view].server));

export function Boards({
  view,
  servers,
  changes,
}: {
  view: View;
  servers: ServerStatus[];
  changes: number;
}): ReactNode {
  const { server: name, Board } = BOARDS[view];
  const server = servers.find((each) => each.name === name)!;
  return (
    <section className="board scroll" aria-label={view} tabIndex={0}>
      {server.state === 'connecting' ? (
        <Loading />
      ) : server.state === 'not_configured' ? (
        <Empty title={`${name} is not set up`}>
          <p>
            <Hint text={server.problem?.hint} />
          </p>
        </Empty>
      ) : server.state === 'admins_only' ? (
        <Empty title="For admins only">
          <p>
            {server.problem?.message} {server.problem?.hint}
          </p>
        </Empty>
      ) : (
        <AttachedServers value={servers}>
          <Board server={server} changes={changes} />
        </AttachedServers>
      )}
    </section>
  );
}
