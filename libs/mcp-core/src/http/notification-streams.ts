import type { ServerResponse } from 'node:http';
import { type Principal, viewKeyOf } from '@quarterdeck/auth';
import { untilAborted } from '@quarterdeck/base';
import { EventStream } from '@quarterdeck/http/server';
import { Subscriber, type Subscriptions } from '../server/subscriptions.js';

interface Session {
  key: string;
  subscriber: Subscriber;
  stream?: EventStream;
  /** Changes that came while no stream was open. */
  unsent: Set<string>;
  expiry?: NodeJS.Timeout;
}

/** @limit How long an older HTTP client's subscriptions outlive its event stream, so that it can reconnect. */
const GRACE_MS = 5000;

/** Clients from before 2026-07-28 subscribe in one request and listen on a GET of the same session. */
export class NotificationStreams {
  private readonly sessions = new Map<string, Session>();

  constructor(private readonly subscriptions: Subscriptions) {}

  subscriberOf(id: string, principal: Principal): Subscriber {
    return this.sessionOf(id, principal).subscriber;
  }

  open(id: string, principal: Principal, outgoing: ServerResponse): Response {
    const session = this.sessionOf(id, principal);
    const stream = new EventStream(outgoing);
    clearTimeout(session.expiry);
    session.stream?.end();
    session.stream = stream;
    stream.comment('open');
    for (const uri of session.unsent) session.subscriber.notify(uri);
    session.unsent.clear();
    void untilAborted(stream.closed).then(() => session.stream === stream && this.detach(session));
    return stream.response;
  }

  private sessionOf(id: string, principal: Principal): Session {
    const key = viewKeyOf(principal) + id;
    const known = this.sessions.get(key);
    if (known) return known;
    const session: Session = {
      key,
      unsent: new Set(),
      subscriber: new Subscriber(this.subscriptions, principal, (uri) => {
        const message = { jsonrpc: '2.0', method: 'notifications/resources/updated', params: { uri } };
        if (session.stream) session.stream.send(message, { event: 'message' });
        else session.unsent.add(uri);
      }),
    };
    this.sessions.set(key, session);
    this.detach(session);
    return session;
  }

  private detach(session: Session): void {
    session.stream = undefined;
    session.expiry = setTimeout(() => {
      session.subscriber.close();
      this.sessions.delete(session.key);
    }, GRACE_MS).unref();
  }
}
