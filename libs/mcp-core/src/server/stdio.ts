import type { JSONRPCMessage, Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Terminal } from '../cli/terminal.js';
import { untilAborted } from '../waiting.js';
import { LineTransport } from './line-transport.js';
import { createProtocolServer } from './protocol.js';
import type { Runtime } from './runtime.js';
import { Subscriber } from './subscriptions.js';

/** Lets quick calls answer after `printf … | server`, and still leaves time to exit within a second. */
const GRACE_MS = 400;
const nextTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** Serves until stdin closes or the signal aborts. */
export async function serveOverStdio<Services>(
  runtime: Runtime<Services>,
  { stdin, stdout }: Terminal,
  signal: AbortSignal,
): Promise<void> {
  const ended = new Promise((resolve) =>
    stdin.once('end', resolve).once('close', resolve).once('error', resolve),
  );
  let server: Server | undefined;
  const subscriber = new Subscriber(runtime.subscriptions, (uri) => {
    server?.sendResourceUpdated({ uri }).catch(() => undefined);
  });
  // The SDK answers `subscriptions/listen` itself, and does not say what was asked for.
  const listens = new Map<unknown, () => void>();
  const observe = (message: JSONRPCMessage): void => {
    if (!('method' in message)) return;
    const isListen = message.method === 'subscriptions/listen' && 'id' in message;
    if (!isListen && message.method !== 'notifications/cancelled') return;
    const id = isListen ? message.id : message.params?.requestId;
    listens.get(id)?.();
    listens.delete(id);
    if (isListen) listens.set(id, runtime.subscriptions.listen(message.params, subscriber.notify));
  };
  const connection = serveStdio(() => (server = createProtocolServer(runtime, () => subscriber)), {
    transport: new LineTransport(stdin, stdout, observe),
    onerror: (error) => runtime.context.logger.warn('protocol error', { reason: error.message }),
  });
  await Promise.race([ended, untilAborted(signal)]);
  // The last messages read have yet to reach the runtime, and later the last replies to leave it.
  await nextTurn();
  await runtime.close(GRACE_MS);
  await nextTurn();
  await connection.close();
}
