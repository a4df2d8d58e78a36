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
export const VIEWS = Object.keys(BOARDS) as View[];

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
      ) : (
        <AttachedServers value={servers}>
          <Board server={server} changes={changes} />
        </AttachedServers>
      )}
    </section>
  );
}
