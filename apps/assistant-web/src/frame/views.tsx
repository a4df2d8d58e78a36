import type { ServerStatus, Status } from '@quarterdeck/assistant-wire';
import type { ReactNode } from 'react';
import { AgentsView } from '../agents/view.js';
import { Empty, Hint, Loading } from '../components.js';
import { InboxView } from '../inbox/view.js';
import type { Route, ViewName } from '../model/route.js';
import { ProcessesView } from '../processes/view.js';
import { RulesView } from '../rules/view.js';
import { Sessions } from '../sessions/view.js';
import { TodosView } from '../todos/view.js';
import { View } from '../ui/view.js';

export interface ServerViewProps {
  server: ServerStatus;
  route: Route;
}

export type ViewEntry = {
  name: Exclude<ViewName, 'chat'>;
  label: string;
  /** The letter after g. */
  key: string;
} & (
  | { server: string; Component: (props: ServerViewProps) => ReactNode }
  | { server?: undefined; Component: () => ReactNode }
);

const VIEWS: ViewEntry[] = [
  { name: 'inbox', label: 'Inbox', key: 'i', Component: InboxView },
  {
    name: 'sessions',
    label: 'Sessions',
    key: 's',
    server: 'orchestrator-mcp',
    Component: Sessions,
  },
  {
    name: 'agents',
    label: 'Agents',
    key: 'a',
    server: 'coder-fleet-mcp',
    Component: AgentsView,
  },
  {
    name: 'processes',
    label: 'Processes',
    key: 'p',
    server: 'supervisord-mcp',
    Component: ProcessesView,
  },
  { name: 'todos', label: 'Todos', key: 't', server: 'todo-mcp', Component: TodosView },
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
    return <entry.Component server={server} route={route} />;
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
