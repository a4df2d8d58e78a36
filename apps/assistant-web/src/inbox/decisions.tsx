import type { InboxItem } from '@quarterdeck/assistant-wire';
import { Button, confirm, toast, useCan, useChange, useRead } from '@quarterdeck/boards';
import {
  forPeople,
  isUp,
  ORCHESTRATOR,
  type Process,
  type Session,
  TIME_ZONE,
} from '@quarterdeck/boards/model';
import {
  DiscardButton,
  ErrandButton,
  MergeButton,
  RequestForm,
  type Target,
} from '@quarterdeck/boards/sessions';
import type { RowHandover } from '@quarterdeck/boards/todos';
import type { ReactNode } from 'react';
import { hrefOfItem } from '../model/inbox.js';

interface Props {
  item: InboxItem;
}

/** The id of an item about a turn is `kind:session:run`. */
export const targetOf = ({ id, subject, title }: InboxItem): Target => ({
  id: subject,
  title: title ?? subject,
  runId: id.split(':')[2],
});

/** An item's summary is one line, and may be cut. So the request is read before it can be answered. */
export function Request({ item }: Props): ReactNode {
  const find = (session?: Session): NonNullable<Session['requests']>[number] | undefined =>
    session?.requests?.find(({ request_id }) => request_id === item.request_id);
  const { data } = useRead<Session>(
    ORCHESTRATOR,
    'get_agent_session_status',
    { session_id: item.subject },
    { everyMs: (session) => !find(session) && 0 },
  );
  const request = find(data);
  return request ? <RequestForm request={request} /> : <p className="summary">{item.summary}</p>;
}

function OpenLink({ item, children }: Props & { children: ReactNode }): ReactNode {
  const href = hrefOfItem(item);
  return (
    href && (
      <a className="button small" href={href}>
        {children}
      </a>
    )
  );
}

function ProcessDecisions({ item }: Props): ReactNode {
  const { server, subject: name, host, kind } = item;
  const change = useChange(server);
  const { data } = useRead<{ processes: Process[] }>(
    server,
    'list_processes',
    { name, host },
    { isEnabled: kind === 'process_down', everyMs: false, version: item.summary },
  );
  // supervisord is already starting a process that keeps crashing, so another start would not help.
  const isFlapping =
    kind === 'process_down' && data?.processes[0]?.flapping === true && isUp(data.processes[0]);
  // A start leaves alone a process that has come back since the row was read.
  const [tool, label] = kind === 'process_down' ? ['start_process', 'Start'] : ['restart_process', 'Restart'];
  async function act(): Promise<void> {
    const question = {
      title: `Restart ${name}${host ? ` on ${host}` : ''}?`,
      body: 'It is still running, and will be stopped first.',
      action: 'Restart',
    };
    if (kind !== 'process_down' && !(await confirm(question))) return;
    const reply = await change.run(tool, { name, host });
    if (reply) toast({ text: forPeople(reply.message), tone: reply.status });
  }
  return (
    <>
      <OpenLink item={item}>Diagnose</OpenLink>
      {useCan(server)(tool) && !isFlapping && (
        <Button className="small" isBusy={change.isBusy} onClick={() => void act()}>
          {label}
        </Button>
      )}
    </>
  );
}

function TodoDecisions({ item: { server, subject } }: Props): ReactNode {
  const id = Number(subject);
  const can = useCan(server);
  const change = useChange(server);
  async function update(fields: object): Promise<void> {
    const reply = await change.run<{ todo?: { updated_at: string }; changed?: boolean }>('update_todo', {
      id,
      ...fields,
      time_zone: TIME_ZONE,
    });
    if (!reply) return;
    const { todo, changed } = reply.data;
    // With `updated_at` the server refuses to undo anyone's later change.
    async function undo(): Promise<void> {
      const undone = await change.run('undo_todo_change', { id, updated_at: todo?.updated_at });
      if (undone) toast({ text: undone.message, tone: undone.status });
    }
    const isUndoable = todo && changed !== false && can('undo_todo_change');
    toast({ text: reply.message, tone: reply.status, undo: isUndoable ? undo : undefined });
  }
  return (
    can('update_todo') && (
      <>
        <Button
          className="small"
          isBusy={change.isBusy}
          title="Make it due tomorrow"
          onClick={() => void update({ due_date: 'tomorrow' })}
        >
          Tomorrow
        </Button>
        <Button className="small" isBusy={change.isBusy} onClick={() => void update({ status: 'completed' })}>
          Done
        </Button>
      </>
    )
  );
}

/** The buttons of a row. What has no decision that fits a row gets a link. */
export function Decisions({ item, handover }: Props & { handover?: RowHandover }): ReactNode {
  switch (item.kind) {
    case 'session_asks':
      return null;
    case 'session_ready':
      return (
        <>
          <OpenLink item={item}>Review</OpenLink>
          <MergeButton className="small" target={targetOf(item)} />
        </>
      );
    case 'session_failed': {
      const hasWork = item.next.tool === 'get_agent_session_changes';
      return (
        <>
          <DiscardButton className="small" target={targetOf(item)} label={hasWork ? 'Discard' : 'Dismiss'} />
          <ErrandButton className="small" target={targetOf(item)} errand="retry">
            Retry
          </ErrandButton>
        </>
      );
    }
    case 'process_down':
    case 'process_unresponsive':
      return <ProcessDecisions item={item} />;
    case 'todo_overdue':
      return (
        <>
          {handover?.send && (
            <Button
              className="small to-agent"
              title="Send it to an agent"
              isBusy={handover.isSending}
              onClick={handover.send}
            >
              To agent
            </Button>
          )}
          <TodoDecisions item={item} />
        </>
      );
    default:
      return <OpenLink item={item}>Open</OpenLink>;
  }
}
