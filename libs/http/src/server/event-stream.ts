import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { linkedController } from '@quarterdeck/base';

/** A proxy ends a stream that stays silent for long. */
const KEEP_ALIVE_MS = 15_000;
/** @limit What a client of an event stream or WebSocket has left unread. It is then disconnected, as it would fill the server's memory. */
export const MAX_UNREAD_BYTES = 32 * 1024 * 1024;

/** Aborts when the connection closes, or once the reply is complete. */
export function disconnectSignal(outgoing: ServerResponse): AbortSignal {
  const { controller } = linkedController();
  if (outgoing.destroyed) controller.abort();
  outgoing.once('close', () => controller.abort());
  return controller.signal;
}

/** Writes server-sent events straight to the socket, so that no stream in between delays one. */
export class EventStream {
  /** What a hono handler returns in place of a reply. */
  readonly response: Response = RESPONSE_ALREADY_SENT;
  /** Aborts when the stream has ended, for whatever reason. */
  readonly closed: AbortSignal;
  private readonly keepAlive = setInterval(() => this.comment('keep-alive'), KEEP_ALIVE_MS).unref();

  constructor(private readonly outgoing: ServerResponse) {
    this.closed = disconnectSignal(outgoing);
    outgoing.once('close', () => clearInterval(this.keepAlive));
    outgoing.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache',
      'x-accel-buffering': 'no',
    });
  }

  /** Sends `data` as JSON, which has no line break that could end the event early. */
  send(data: unknown, { event, id }: { event?: string; id?: string } = {}): void {
    const fields = [event && `event: ${event}`, `data: ${JSON.stringify(data)}`, id && `id: ${id}`];
    this.write(fields.filter(Boolean).join('\n'));
  }

  /** Clients ignore a comment, but it gets the headers to them. */
  comment(text: string): void {
    this.write(`: ${text}`);
  }

  /** For a producer that can wait until a slow client has caught up or gone. */
  async drained(): Promise<void> {
    if (this.outgoing.writableNeedDrain)
      await once(this.outgoing, 'drain', { signal: this.closed }).catch(() => undefined);
  }

  end(): void {
    clearInterval(this.keepAlive);
    this.outgoing.end();
  }

  private write(block: string): void {
    if (this.closed.aborted || this.outgoing.writableEnded) return clearInterval(this.keepAlive);
    this.keepAlive.refresh();
    if (this.outgoing.writableLength > MAX_UNREAD_BYTES) this.outgoing.destroy();
    else this.outgoing.write(`${block}\n\n`);
  }
}
