import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Terminal } from '../cli/terminal.js';
import { untilAborted } from '../waiting.js';
import { LineTransport } from './line-transport.js';
import { createProtocolServer } from './protocol.js';
import type { Runtime } from './runtime.js';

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
  const connection = serveStdio(() => createProtocolServer(runtime), {
    transport: new LineTransport(stdin, stdout),
    onerror: (error) => runtime.context.logger.warn('protocol error', { reason: error.message }),
  });
  await Promise.race([ended, untilAborted(signal)]);
  // The last messages read have yet to reach the runtime, and later the last replies to leave it.
  await nextTurn();
  await runtime.close(GRACE_MS);
  await nextTurn();
  await connection.close();
}
