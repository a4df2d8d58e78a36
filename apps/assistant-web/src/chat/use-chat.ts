import type { Thread } from '@quarterdeck/assistant-wire';
import { useCallback, useEffect, useRef, useState } from 'react';
import { request, streamChat, TIME_ZONE, toError } from '../api.js';
import { entriesOf, type Entry, settled, withAnswer, withEvent } from '../model/entries.js';

interface Conversation {
  threadId: string | undefined;
  entries: Entry[];
  state: 'idle' | 'loading' | 'answering';
  /** Resolves to false if the message was not taken, so that it can be edited and sent again. */
  send: (message: string, escalate: boolean) => Promise<boolean>;
  stop: () => void;
  answer: (approvalId: string, approved: boolean) => void;
  open: (threadId: string | undefined) => void;
}

const threadInAddress = (): string | undefined =>
  new URLSearchParams(location.search).get('thread') ?? undefined;

/** The open thread, which the address remembers. `onChange` hears of every tool call that has ended. */
export function useChat(onChange: () => void): Conversation {
  const [threadId, setThreadId] = useState(threadInAddress);
  const [entries, setEntries] = useState<Entry[]>([]);
  const [state, setState] = useState<Conversation['state']>('idle');
  const current = useRef<AbortController>(undefined);

  const begin = useCallback((next: Conversation['state']): AbortSignal => {
    current.current?.abort();
    current.current = new AbortController();
    setState(next);
    return current.current.signal;
  }, []);
  const endWith = useCallback((entry: Entry): void => setEntries((all) => [...settled(all), entry]), []);

  const open = useCallback(
    (id: string | undefined): void => {
      const signal = begin(id ? 'loading' : 'idle');
      setThreadId(id);
      setEntries([]);
      if (!id) return;
      void request<Thread>(`/threads/${encodeURIComponent(id)}`, { signal })
        .then(
          ({ items }) => entriesOf(items),
          (error: unknown): Entry[] => [{ type: 'error', text: toError(error).message }],
        )
        .then((loaded) => {
          if (signal.aborted) return;
          setEntries(loaded);
          setState('idle');
        });
    },
    [begin],
  );
  useEffect(() => open(threadInAddress()), [open]);
  useEffect(
    () =>
      history.replaceState(
        null,
        '',
        (threadId ? `?thread=${encodeURIComponent(threadId)}` : location.pathname) + location.hash,
      ),
    [threadId],
  );

  const send: Conversation['send'] = async (message, escalate) => {
    const signal = begin('answering');
    let lastEvent: string | undefined;
    let problem: string | undefined = 'The connection broke before the answer was complete.';
    setEntries((all) => [...all, { type: 'user', text: message }]);
    try {
      for await (const event of await streamChat(
        { message, thread_id: threadId, time_zone: TIME_ZONE, escalate: escalate || undefined },
        signal,
      )) {
        if (signal.aborted) break;
        lastEvent = event.event;
        if (event.event === 'thinking') setThreadId(event.data.thread_id);
        if (event.event === 'tool_call' && event.data.status !== 'in_progress') onChange();
        setEntries((all) => withEvent(all, event));
      }
    } catch (error) {
      // The sign-in form explains a refused token.
      if (!lastEvent) problem = toError(error).status === 401 ? undefined : toError(error).message;
    }
    if (signal.aborted) return true;
    if (!lastEvent) setEntries((all) => all.slice(0, -1));
    if (lastEvent !== 'done' && problem) endWith({ type: 'error', text: problem });
    setState('idle');
    return lastEvent !== undefined;
  };

  return {
    threadId,
    entries,
    state,
    open,
    send,
    stop() {
      begin('idle');
      endWith({ type: 'note', text: 'Stopped.' });
      onChange();
    },
    answer(id, approved) {
      setEntries((all) => withAnswer(all, id, approved ? 'approved' : 'declined'));
      request(`/chat/approvals/${id}`, { body: { approved } }).catch((error: unknown) =>
        setEntries((all) => [
          ...withAnswer(all, id, toError(error).status === 404 ? 'lapsed' : 'open'),
          { type: 'error', text: toError(error).message },
        ]),
      );
    },
  };
}
