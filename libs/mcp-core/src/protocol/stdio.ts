import type { JSONRPCMessage, Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { LOCAL_USER } from '@quarterdeck/auth';
import { untilAborted } from '@quarterdeck/base';
import type { Terminal } from '@quarterdeck/terminal';
import type { Runtime } from '../server/runtime.js';
import { Subscriber } from '../server/subscriptions.js';
import { LineTransport } from './line-transport.js';
import { createProtocolServer } from './server.js';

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
  const subscriber = new Subscriber(runtime.subscriptions, LOCAL_USER, (uri) => {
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
    if (isListen)
      listens.set(id, runtime.subscriptions.listen(message.params, LOCAL_USER, subscriber.notify));
  };
  const connection = serveStdio(
    () => (server = createProtocolServer(runtime, LOCAL_USER, () => subscriber)),
    {
      transport: new LineTransport(stdin, stdout, observe),
      onerror: (error) => runtime.context.logger.warn('protocol error', { reason: error.message }),
    },
  );
  await Promise.race([ended, untilAborted(signal)]);
  // The last messages read have yet to reach the runtime, and later the last replies to leave it.
  await nextTurn();
  await runtime.close(GRACE_MS);
  await nextTurn();
  await connection.close();
}
