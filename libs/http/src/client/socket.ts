// Load this module on demand, as with the dispatcher.
import { type Dispatcher, WebSocket } from 'undici';

export interface SocketRequest {
  /** Already encoded. */
  path: string;
  headers: Record<string, string>;
  /** Gets each text message. */
  onMessage: (text: string) => void;
  /** Closes the socket. */
  signal: AbortSignal;
}

export interface Socket {
  send(text: string): void;
  closed: Promise<void>;
}

/** Undefined if the socket does not open. A WebSocket does not tell why. */
export function openSocket(
  base: string,
  dispatcher: Dispatcher,
  { path, headers, onMessage, signal }: SocketRequest,
): Promise<Socket | undefined> {
  if (signal.aborted) return Promise.resolve(undefined);
  const socket = new WebSocket(base + path, { dispatcher, headers });
  const close = (): void => socket.close();
  signal.addEventListener('abort', close);
  socket.onmessage = ({ data }) => {
    if (typeof data === 'string') onMessage(data);
  };
  const closed = new Promise<void>((resolve) => {
    socket.onclose = socket.onerror = () => {
      signal.removeEventListener('abort', close);
      resolve();
    };
  });
  return new Promise((resolve) => {
    socket.onopen = () => resolve({ send: (text) => socket.send(text), closed });
    void closed.then(() => resolve(undefined));
  });
}
