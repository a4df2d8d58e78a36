import type { Readable, Writable } from 'node:stream';
import type { AnyMessage, Stream } from '@agentclientprotocol/sdk/unstable';
import { isRecord } from '@quarterdeck/base';
import { valueAt } from './fields.js';
import { LineSplitter, MAX_LINE_BYTES } from './lines.js';
import { messagesIn, repairedResponse } from './messages.js';
import type { Update } from './shapes.js';

export interface ChannelListener {
  onUpdate(update: Update, sessionId: unknown): void;
  /** A line that is no message, such as a log. */
  onNoise(line: string): void;
  /** An update was too large to read. */
  onLoss(): void;
  /** Reading pauses until this settles, which holds back an agent that writes faster than we can report. */
  drained?: () => Promise<void>;
}

/**
 * An agent's pipes as a stream for the SDK, which matches requests with responses. The SDK drops or refuses
 * what bends the protocol, so messages are repaired first. Updates go to the listener directly: in the SDK's
 * queue they would pile up without limit, and be overtaken by the response that follows them.
 */
export function openChannel(stdin: Writable, stdout: Readable, listener: ChannelListener): Stream {
  const openIds = new Set<number>();
  let toSdk: ReadableStreamDefaultController<AnyMessage> | undefined;
  const readable = new ReadableStream<AnyMessage>({
    start: (controller) => void (toSdk = controller),
    cancel: () => void (toSdk = undefined),
  });

  function receive(message: Record<string, unknown>): void {
    const { id, method, params } = message;
    if (typeof method !== 'string') {
      const response = repairedResponse(message, openIds);
      return void (response && toSdk?.enqueue(response));
    }
    const update = valueAt(params, 'update');
    if (method === 'session/update' && isRecord(update))
      listener.onUpdate(update, valueAt(params, 'sessionId'));
    if (typeof id === 'string' || typeof id === 'number')
      toSdk?.enqueue({ jsonrpc: '2.0', id, method, params });
    else if (method === '$/cancel_request') toSdk?.enqueue({ jsonrpc: '2.0', method, params });
  }

  const lines = new LineSplitter({
    onLine(line) {
      const messages = messagesIn(line);
      if (messages.length === 0) listener.onNoise(line);
      messages.forEach(receive);
    },
    onTooLong(beginning) {
      if (beginning.includes('"session/update"')) return listener.onLoss();
      // It may be a request or the response, for which one side would wait for ever.
      toSdk?.error(new Error(`it sent a message of more than ${MAX_LINE_BYTES / 2 ** 20} MB`));
      toSdk = undefined;
    },
  });
  stdout.on('data', (chunk: Buffer) => {
    lines.push(chunk);
    if (!listener.drained) return;
    stdout.pause();
    void listener.drained().then(() => stdout.resume());
  });
  stdout.once('close', () => {
    lines.endLine();
    toSdk?.close();
    toSdk = undefined;
  });

  // A broken pipe says less than the exit that comes with it.
  stdin.on('error', () => undefined);
  const writable = new WritableStream<AnyMessage>({
    write(message) {
      if ('method' in message && 'id' in message) openIds.add(Number(message.id));
      stdin.write(`${JSON.stringify(message)}\n`);
    },
  });
  return { readable, writable };
}
