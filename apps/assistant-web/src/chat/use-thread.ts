import type { Thread, ThreadEvent } from '@quarterdeck/assistant-wire';
import { useEffect, useState } from 'react';
import { SESSION_KEY, TOKEN_REFUSED } from '../api.js';
import { withChanges } from '../model/entries.js';

const FIRST_PAUSE_MS = 250;
const MAX_PAUSE_MS = 4000;
const ACCESS_ENDED = 1008;

export interface FollowedThread {
  thread?: Thread;
  isGone?: boolean;
  /** Why `thread` may be out of date. */
  problem?: string;
}

type Frame = ThreadEvent | { event: 'error'; data: { message: string } };

/** Follows a thread until the signal aborts. Each new socket begins with the whole thread, so nothing is missed. */
function follow(
  id: string,
  signal: AbortSignal,
  show: (followed: FollowedThread) => void,
  onEffect: () => void,
): void {
  let thread: Thread | undefined;
  let socket: WebSocket | undefined;
  let timer: number | undefined;
  let pauseMs = FIRST_PAUSE_MS;
  const disconnect = (): void => {
    clearTimeout(timer);
    if (socket) socket.onmessage = socket.onclose = null;
    socket?.close();
  };
  const connect = (): void => {
    disconnect();
    let problem = 'The assistant does not answer, so this may be out of date.';
    const token = localStorage.getItem(SESSION_KEY);
    const address = `${location.origin.replace('http', 'ws')}/ws/threads/${encodeURIComponent(id)}`;
    socket = new WebSocket(address, token ? ['bearer', token] : []);
    socket.onmessage = (message: MessageEvent<string>) => {
      const { event, data } = JSON.parse(message.data) as Frame;
      if (event === 'error') return void (problem = data.message);
      if (event === 'gone') return (disconnect(), show({ isGone: true }));
      pauseMs = FIRST_PAUSE_MS;
      thread = event === 'thread' ? data : withChanges(thread!, data);
      show({ thread });
      if (
        event === 'changes' &&
        data.changes.some((item) => 'report' in item || ('call' in item && item.call.outcome))
      )
        onEffect();
    };
    socket.onclose = ({ code }) => {
      if (code === ACCESS_ENDED) dispatchEvent(new Event(TOKEN_REFUSED));
      show({ thread, problem });
      timer = window.setTimeout(connect, pauseMs);
      pauseMs = Math.min(pauseMs * 2, MAX_PAUSE_MS);
    };
  };
  connect();
  signal.addEventListener('abort', disconnect);
  // After a sleep or a change of network, a socket can be dead without having closed.
  addEventListener('online', connect, { signal });
  document.addEventListener('visibilitychange', () => document.hidden || connect(), { signal });
}

/** `onEffect` hears of a call's end and of a report, either of which outdates the other views. It must be stable. */
export function useThread(id: string | undefined, onEffect: () => void): FollowedThread {
  const [followed, setFollowed] = useState<FollowedThread & { id?: string }>({});
  useEffect(() => {
    const controller = new AbortController();
    if (id) follow(id, controller.signal, (next) => setFollowed({ ...next, id }), onEffect);
    return () => controller.abort();
  }, [id, onEffect]);
  return followed.id === id ? followed : {};
}
