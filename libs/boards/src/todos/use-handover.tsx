import { type ReactNode, useState } from 'react';
import { useCan } from '../data/access.js';
import { useChange } from '../data/changes.js';
import { useList } from '../data/reads.js';
import { type ApiError, toError } from '../model/reply.js';
import { hrefOf } from '../model/route.js';
import { hasOpenWork, isUnderWay, ORCHESTRATOR, type Session, stateOf } from '../model/session.js';
import { StateBadge } from '../sessions/state.js';
import { StaleNotice } from '../ui/live.js';
import { toast, toastProblem } from '../ui/toast.js';
import { SendDialog, type SendOptions, type SentTodo } from './send-dialog.js';

const TOOL = 'send_todo_to_agent';
/** @limit The newest sessions that the page links from their todos. An older one is only in the list of sessions. */
const LINKED_SESSIONS = 300;

/** What a row shows and offers of its agent. */
export interface RowHandover {
  /** The state of its newest session, as a link to that. */
  state: ReactNode;
  isSending: boolean;
  /** Absent while an agent has the todo, or its work awaits a review. */
  send?: () => void;
  sendWithOptions?: () => void;
}

export interface Handover {
  of: (todo: SentTodo) => RowHandover;
  dialog: ReactNode;
  /** Says that the states are out of date. */
  notice: ReactNode;
}

export function useHandover({ isEnabled = true } = {}): Handover {
  const can = useCan(ORCHESTRATOR);
  const { call } = useChange(ORCHESTRATOR);
  const list = useList<Session>(
    ORCHESTRATOR,
    'list_agent_sessions',
    'sessions',
    { reference: 'todo:*' },
    { isEnabled: isEnabled && can('list_agent_sessions', 'reference'), atFirst: LINKED_SESSIONS },
  );
  const sessions = list.data?.rows ?? [];
  // A todo counts as being sent until the list has its session.
  const [sent, setSent] = useState<Record<number, { session_id?: string } | undefined>>({});
  const [asking, setAsking] = useState<{ todo: SentTodo; reason?: string }>();

  async function send({ id, title }: SentTodo, options: SendOptions = {}): Promise<ApiError | undefined> {
    const mark = (state?: { session_id?: string }): void => setSent((all) => ({ ...all, [id]: state }));
    mark({});
    try {
      const { message, status, data } = await call<{ session_id: string }>(TOOL, { id, ...options });
      mark(data);
      const link = { label: 'Watch', href: hrefOf('sessions', [data.session_id]) };
      toast({ text: status === 'ok' ? `Sent “${title}” to an agent.` : message, tone: status, link });
      return undefined;
    } catch (error) {
      mark();
      return toError(error);
    }
  }

  async function sendAtOnce(todo: SentTodo): Promise<void> {
    const refusal = await send(todo);
    // With no options given, only the folder can be at fault.
    if (refusal?.code === 'invalid_input') setAsking({ todo, reason: refusal.message });
    else if (refusal) toastProblem(refusal);
  }

  function of(todo: SentTodo): RowHandover {
    // The newest comes first. A child may carry its parent's reference.
    const session = sessions.find(
      ({ reference, parent_session_id }) => reference === `todo:${todo.id}` && !parent_session_id,
    );
    const awaitsReview = session?.status === 'finished' && hasOpenWork(session);
    const own = sent[todo.id];
    const isOffered = can(TOOL) && !todo.owner && !(session && isUnderWay(session.status));
    return {
      state: session && (
        <a
          className={list.isStale ? 'todo-session stale' : 'todo-session'}
          href={hrefOf('sessions', [session.session_id])}
          aria-label={`Agent on ${todo.title}: ${stateOf(session)}`}
        >
          <StateBadge session={session} />
        </a>
      ),
      isSending: own !== undefined && !sessions.some(({ session_id }) => session_id === own.session_id),
      send: isOffered && !awaitsReview ? () => void sendAtOnce(todo) : undefined,
      sendWithOptions: isOffered ? () => setAsking({ todo }) : undefined,
    };
  }

  return {
    of,
    notice: list.error && sessions.length > 0 && (
      <StaleNotice problem={list.error} readAt={list.readAt} reading={list} />
    ),
    dialog: asking && (
      <SendDialog
        server={ORCHESTRATOR}
        {...asking}
        onSend={(options) => send(asking.todo, options)}
        onClose={() => setAsking(undefined)}
      />
    ),
  };
}
