import type { Status } from '@quarterdeck/assistant-wire';
import { type BoardProps, Empty, Hint, Loading, View } from '@quarterdeck/boards';
import { AgentsBoard } from '@quarterdeck/boards/agents';
import type { Route, ViewName } from '@quarterdeck/boards/model';
import { ProcessesBoard } from '@quarterdeck/boards/processes';
import { SessionsBoard } from '@quarterdeck/boards/sessions';
import { TodosBoard } from '@quarterdeck/boards/todos';
import type { ReactNode } from 'react';
import { InboxView } from '../inbox/view.js';
import { ProcessHandoff } from '../rules/handoff.js';
import { RulesView } from '../rules/view.js';

export type ViewEntry = {
  name: Exclude<ViewName, 'chat'>;
  label: string;
  /** The letter after g. */
  key: string;
} & (
  | { server: string; Component: (props: BoardProps) => ReactNode }
  | { server?: undefined; Component: () => ReactNode }
);

const VIEWS: ViewEntry[] = [
  { name: 'inbox', label: 'Inbox', key: 'i', Component: InboxView },
  {
    name: 'sessions',
    label: 'Sessions',
    key: 's',
    server: 'orchestrator-mcp',
    Component: SessionsBoard,
  },
  {
    name: 'agents',
    label: 'Agents',
    key: 'a',
    server: 'coder-fleet-mcp',
    Component: AgentsBoard,
  },
  {
    name: 'processes',
    label: 'Processes',
    key: 'p',
    server: 'supervisord-mcp',
    Component: (props: BoardProps) => <ProcessesBoard {...props} Extra={ProcessHandoff} />,
  },
  { name: 'todos', label: 'Todos', key: 't', server: 'todo-mcp', Component: TodosBoard },
  { name: 'rules', label: 'Rules', key: 'r', Component: RulesView },
];

/** The status names only the servers that the person has a scope for. */
export const viewsFor = ({ servers, user }: Status): ViewEntry[] =>
  VIEWS.filter(({ name, server }) =>
    name === 'rules'
      ? user.scopes.includes('admin')
      : !server || servers.some((each) => each.name === server),
  );

export function CurrentView({ status, route }: { status: Status; route: Route }): ReactNode {
  const entry = viewsFor(status).find(({ name }) => name === route.view);
  if (!entry)
    return (
      <View title="No access">
        <Empty title="This view is not open to you">
          <p>It needs a scope that the operator can give you.</p>
        </Empty>
      </View>
    );
  if (entry.server === undefined) return <entry.Component />;
  const server = status.servers.find(({ name }) => name === entry.server)!;
  const { name, state, problem } = server;
  if (state === 'connected' || state === 'unavailable')
    return <entry.Component server={name} route={route} />;
  return (
    <View title={entry.label}>
      {state === 'connecting' ? (
        <Loading />
      ) : (
        <Empty title={state === 'admins_only' ? 'For admins only' : `${name} is not set up`}>
          <p>
            {state === 'admins_only' && problem?.message} <Hint text={problem?.hint} />
          </p>
        </Empty>
      )}
    </View>
  );
}
