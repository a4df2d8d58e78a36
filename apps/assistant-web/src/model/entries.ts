// A thread as the chat shows it.
import type {
  CallApproval,
  LongWork,
  Thread,
  ThreadEvent,
  ThreadItem,
  ToolCall,
} from '@quarterdeck/assistant-wire';
import { hrefOf, type Tone } from '@quarterdeck/boards/model';

/** The calls that were asked about together. */
export interface ApprovalEntry extends Omit<CallApproval, 'description'> {
  type: 'approval';
  id: string;
  actions: { call: ToolCall; description: string }[];
}

/** One thing in the conversation. */
export type Entry = ThreadItem | ApprovalEntry | { type: 'stopped'; id: string };

/** Items that did not change stay the same objects, so that they are not drawn again. */
export function withChanges(
  { items }: Thread,
  { changes, ...summary }: Extract<ThreadEvent, { event: 'changes' }>['data'],
): Thread {
  const byId = new Map(items.map((item) => [item.id, item]));
  for (const change of changes) {
    const before = byId.get(change.id);
    if (!('append' in change)) byId.set(change.id, change);
    else if (before?.type === 'assistant')
      byId.set(change.id, { ...before, text: before.text + change.append });
  }
  return { ...summary, items: [...byId.values()] };
}

/** An approval stands before its calls, and for them unless it lets them be made. */
export function entriesOf(items: ThreadItem[]): Entry[] {
  const entries: Entry[] = [];
  const approvals = new Map<string, ApprovalEntry>();
  for (const item of items) {
    if (item.type !== 'tool' || !item.approval) entries.push(item);
    else {
      const { description, ...approval } = item.approval;
      const id = approval.approval_id;
      if (!approvals.has(id)) {
        approvals.set(id, { ...approval, type: 'approval', id, actions: [] });
        entries.push(approvals.get(id)!);
      }
      approvals.get(id)!.actions.push({ call: item.call, description });
      if (approval.state === 'approved') entries.push(item);
    }
    if (item.stopped) entries.push({ type: 'stopped', id: `${item.id} stopped` });
  }
  return entries;
}

const OUTCOMES: Record<NonNullable<ToolCall['outcome']>, { word: string; tone: Tone }> = {
  ok: { word: 'completed', tone: 'good' },
  warning: { word: 'warning', tone: 'busy' },
  error: { word: 'failed', tone: 'bad' },
  declined: { word: 'declined', tone: 'plain' },
  not_made: { word: 'not made', tone: 'plain' },
  unknown: { word: 'outcome unknown', tone: 'busy' },
};

/** An older call has no outcome, and its `completed` may hide a wait that ran out. So it is not green. */
export function badgeOf({ status, outcome, follows }: ToolCall): { word: string; tone: Tone } {
  if (follows && outcome !== 'error') return { word: 'reports back', tone: 'accent' };
  if (outcome) return OUTCOMES[outcome];
  if (status === 'in_progress') return { word: 'working', tone: 'busy' };
  return { word: status, tone: status === 'failed' ? 'bad' : 'plain' };
}

export interface Link {
  label: string;
  href: string;
}

export function linkTo({ kind, id }: LongWork): Link {
  if (kind === 'merge') return { label: 'Open the sessions', href: hrefOf('sessions') };
  return kind === 'session'
    ? { label: 'Open the session', href: hrefOf('sessions', [id]) }
    : { label: `Open ${id}`, href: hrefOf('agents', [id]) };
}

const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;

/** The view of the one thing that a call is about, if it has one that is still there. */
export function linkOf({
  server,
  tool_name,
  arguments: args,
  result,
  follows,
  status,
}: ToolCall): Link | undefined {
  if (follows?.length === 1) return linkTo(follows[0]!);
  const session =
    textOf(args.session_id) ??
    (tool_name.startsWith('start_') ? /\bses_\w+/.exec(result ?? '')?.[0] : undefined);
  if (session) return linkTo({ kind: 'session', id: session });
  if (status === 'failed' || /^(delete|remove)_/.test(tool_name)) return undefined;
  const [agent, name, id] = [args.agent_name, args.name, args.id].map(textOf);
  if (server === 'coder-fleet-mcp' && agent) return linkTo({ kind: 'agent', id: agent });
  if (server === 'supervisord-mcp' && name)
    return name === 'all' || /[*?]/.test(name)
      ? { label: 'Open the processes', href: hrefOf('processes') }
      : { label: `Open ${name}`, href: hrefOf('processes', [name], { host: textOf(args.host) }) };
  return server === 'todo-mcp' && id
    ? { label: 'Open the todo', href: hrefOf('todos', [], { id }) }
    : undefined;
}
