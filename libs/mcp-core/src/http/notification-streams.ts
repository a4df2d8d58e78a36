import type { ServerResponse } from 'node:http';
import { Subscriber, type Subscriptions } from '../server/subscriptions.js';

interface Session {
  subscriber: Subscriber;
  stream?: ReadableStreamDefaultController<Uint8Array>;
  /** Changes that came while no stream was open. */
  unsent: Set<string>;
  timer?: NodeJS.Timeout;
}

/** How long subscriptions outlive their stream, for a client that reconnects. */
const GRACE_MS = 5000;
const KEEP_ALIVE_MS = 25_000;

/** Clients from before 2026-07-28 subscribe in one request and listen on a GET of the same session. */
export class NotificationStreams {
  private readonly sessions = new Map<string, Session>();

  constructor(private readonly subscriptions: Subscriptions) {}

  subscriberOf(id: string): Subscriber {
    return this.sessionOf(id).subscriber;
  }

  open(id: string, outgoing: ServerResponse): Response {
    const session = this.sessionOf(id);
    const body = new ReadableStream<Uint8Array>({
      start: (stream) => {
        clearTimeout(session.timer);
        session.stream?.close();
        session.stream = stream;
        const keepAlive = (): void => session.stream?.enqueue(Buffer.from(': open\n\n'));
        keepAlive();
        session.timer = setInterval(keepAlive, KEEP_ALIVE_MS).unref();
        for (const uri of session.unsent) session.subscriber.notify(uri);
        session.unsent.clear();
        outgoing.once('close', () => session.stream === stream && this.detach(id, session));
      },
    });
    return new Response(body, {
      headers: { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' },
    });
  }

  private sessionOf(id: string): Session {
    const known = this.sessions.get(id);
    if (known) return known;
    const session: Session = {
      unsent: new Set(),
      subscriber: new Subscriber(this.subscriptions, (uri) => {
        const message = { jsonrpc: '2.0', method: 'notifications/resources/updated', params: { uri } };
        if (session.stream)
          session.stream.enqueue(Buffer.from(`event: message\ndata: ${JSON.stringify(message)}\n\n`));
        else session.unsent.add(uri);
      }),
    };
    this.sessions.set(id, session);
    this.detach(id, session);
    return session;
  }

  private detach(id: string, session: Session): void {
    clearTimeout(session.timer);
    session.stream = undefined;
    session.timer = setTimeout(() => {
      session.subscriber.close();
      this.sessions.delete(id);
    }, GRACE_MS).unref();
  }
}
