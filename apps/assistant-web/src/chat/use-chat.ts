import type { ChatRequest, StartedTurn } from '@quarterdeck/assistant-wire';
import { readDraft, updateDraft, useTextDraft } from '@quarterdeck/boards';
import { TIME_ZONE, toError } from '@quarterdeck/boards/model';
import { useEffect, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { request } from '../api.js';
import { type FollowedThread, useThread } from './use-thread.js';

export interface Conversation extends FollowedThread {
  threadId: string | undefined;
  draft: string;
  setDraft: (text: string) => void;
  /** A message that is on its way, until the thread shows it. */
  sending: string | undefined;
  /** Why the last request was refused. */
  refusal: string | undefined;
  /** Undefined opens a new thread. */
  open: (id: string | undefined) => void;
  send: (escalate: boolean) => void;
  stop: () => void;
  retry: () => Promise<void>;
  answer: (approvalId: string, approved: boolean) => Promise<void>;
}

export const pathOf = (threadId: string): string => `/threads/${encodeURIComponent(threadId)}`;

/** Holds whether a thread's last message went to the stronger model, so that a retry does too. */
const escalationName = (threadId: string): string => `escalated ${threadId}`;

const threadInAddress = (): string | undefined =>
  new URLSearchParams(location.search).get('thread') || undefined;

/** The open thread, and what a person does to it. The service runs the turns, so leaving a thread ends nothing. */
export function useChat(owner: string, onEffect: () => void): Conversation {
  const [threadId, setThreadId] = useState(threadInAddress);
  const followed = useThread(threadId, onEffect);
  const draftName = (id: string | undefined): string => `chat ${JSON.stringify([owner, id])}`;
  const [draft, setDraft] = useTextDraft(draftName(threadId));
  const [sent, setSent] = useState<{ text: string; messagesBefore: number }>();
  const [refusal, setRefusal] = useState<string>();
  /** Counts the changes of thread, so that a late reply does not undo one. */
  const visit = useRef(0);
  const messages = followed.thread?.items.filter(({ type }) => type === 'user').length ?? 0;
  useEffect(() => {
    const query = threadId ? `?thread=${encodeURIComponent(threadId)}` : '';
    const show = (): void => history.replaceState(null, '', location.pathname + query + location.hash);
    show();
    // Going back changes the view, and must not leave the address naming another thread than the open one.
    addEventListener('popstate', show);
    return () => removeEventListener('popstate', show);
  }, [threadId]);

  const putInDraft = (id: string | undefined, text: string): void =>
    updateDraft<string>(draftName(id), '', (typed) => [text, typed].filter(Boolean).join('\n'));
  const moveDraft = (from: string | undefined, to: string | undefined): void =>
    updateDraft<string>(draftName(from), '', (typed) => (putInDraft(to, typed), ''));
  // The sign-in form explains a refused token.
  const refuse = (error: unknown): void =>
    setRefusal(toError(error).status === 401 ? undefined : toError(error).message);
  const post = (path: string, options: Parameters<typeof request>[1]): Promise<void> => {
    setRefusal(undefined);
    return request<void>(path, options).catch(refuse);
  };

  const send = async (escalate: boolean): Promise<void> => {
    const began = visit.current;
    setDraft('');
    setRefusal(undefined);
    setSent({ text: draft, messagesBefore: messages });
    try {
      const body: ChatRequest = {
        message: draft,
        thread_id: threadId,
        time_zone: TIME_ZONE,
        escalate: escalate || undefined,
      };
      const { thread_id } = await request<StartedTurn>('/chat/turns', { body });
      updateDraft(escalationName(thread_id), false, () => escalate);
      if (threadId || visit.current !== began) return;
      // At once, or a key that came before the next render would go to the draft that has just been left.
      flushSync(() => {
        moveDraft(undefined, thread_id);
        setThreadId(thread_id);
      });
    } catch (error) {
      putInDraft(threadId, draft);
      if (visit.current === began) setSent(undefined);
      refuse(error);
    }
  };

  return {
    ...followed,
    threadId,
    draft,
    setDraft,
    refusal,
    sending: sent && messages <= sent.messagesBefore && !followed.isGone ? sent.text : undefined,
    open(id) {
      if (followed.isGone && id !== threadId) moveDraft(threadId, undefined);
      visit.current++;
      setSent(undefined);
      setRefusal(undefined);
      setThreadId(id);
    },
    send: (escalate) => void send(escalate),
    stop: () => void post(`${pathOf(threadId!)}/turn`, { method: 'DELETE' }),
    retry() {
      const escalate = readDraft(escalationName(threadId!), false) || undefined;
      return post(`${pathOf(threadId!)}/retry`, { body: { time_zone: TIME_ZONE, escalate } });
    },
    answer: (id, approved) => post(`/chat/approvals/${id}`, { body: { approved } }),
  };
}
