import type { Readable, Writable } from 'node:stream';
import type { AnyMessage, Stream } from '@agentclientprotocol/sdk/unstable';
import { isRecord } from '@quarterdeck/base';
import { textAt, valueAt } from './fields.js';
import { LineSplitter, MAX_LINE_BYTES } from '../../processes/lines.js';
import { endsInMessage, type Message, MessageFinder } from './message-finder.js';
import { repairedResponse } from './responses.js';
import type { Update } from './shapes.js';

/** After this much silence, a line that lacks only its line break counts as ended. */
const LINE_BREAK_WAIT_MS = 50;

export interface ChannelListener {
  onUpdate(update: Update, sessionId: unknown): void;
  /** A line that is no message, such as a log. */
  onNoise(line: string): void;
  /** An update was too large to read, or broken. */
  onLoss(): void;
  /** An error for a request that it had answered already. */
  onLateError(error: unknown): void;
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
  const finder = new MessageFinder();
  let newestId: number | undefined;
  let toSdk: ReadableStreamDefaultController<AnyMessage> | undefined;
  const readable = new ReadableStream<AnyMessage>({
    start: (controller) => void (toSdk = controller),
    cancel: () => void (toSdk = undefined),
  });

  function receive(message: Message): void {
    const { id, method, params } = message;
    if (typeof method !== 'string') {
      const response = repairedResponse(message, openIds);
      if (response) toSdk?.enqueue(response);
      else if (message.error && (id ?? newestId) === newestId) listener.onLateError(message.error);
      return;
    }
    const update = valueAt(params, 'update');
    if (method === 'session/update' && !textAt(update, 'sessionUpdate')) listener.onLoss();
    else if (method === 'session/update' && isRecord(update))
      listener.onUpdate(update, valueAt(params, 'sessionId'));
    if (typeof id === 'string' || typeof id === 'number')
      toSdk?.enqueue({ jsonrpc: '2.0', id, method, params });
    else if (method === '$/cancel_request') toSdk?.enqueue({ jsonrpc: '2.0', method, params });
  }

  function skip(beginning: string, fault: string): void {
    if (beginning.includes('"session/update"')) return listener.onLoss();
    // It may be a request or the response, for which one side would wait for ever.
    toSdk?.error(new Error(`it sent a message ${fault}`));
    toSdk = undefined;
  }

  const lines = new LineSplitter({
    onLine(line) {
      const messages = finder.read(line);
      if (messages?.length) return messages.forEach(receive);
      if (line.startsWith('{"jsonrpc"')) skip(line.slice(0, 300), 'that is not valid JSON');
      else listener.onNoise(line);
    },
    onTooLong: (beginning) => skip(beginning, `of more than ${MAX_LINE_BYTES / 2 ** 20} MB`),
  });
  const silence = setTimeout(() => {
    if (endsInMessage(lines.unfinished)) lines.endLine();
  }, LINE_BREAK_WAIT_MS).unref();
  stdout.on('data', (chunk: Buffer) => {
    lines.push(chunk);
    silence.refresh();
    if (!listener.drained) return;
    stdout.pause();
    void listener.drained().then(() => stdout.resume());
  });
  stdout.once('close', () => {
    lines.endLine();
    clearTimeout(silence);
    toSdk?.close();
    toSdk = undefined;
  });

  // A broken pipe says less than the exit that comes with it.
  stdin.on('error', () => undefined);
  const writable = new WritableStream<AnyMessage>({
    write(message) {
      if ('method' in message && 'id' in message) openIds.add((newestId = Number(message.id)));
      stdin.write(`${JSON.stringify(message)}\n`);
    },
  });
  return { readable, writable };
}
