import type { ServerResponse } from 'node:http';
import type { McpHttpHandler } from '@modelcontextprotocol/server';
import { type Principal, viewKeyOf } from '@quarterdeck/auth';
import type { Subscriptions } from '../server/subscriptions.js';

interface Audience {
  handler: McpHttpHandler;
  notify: (uri: string) => void;
  streams: number;
}

/**
 * The streams of `subscriptions/listen`. The SDK tells every stream of one handler about every change,
 * so callers that are shown different things get different handlers.
 */
export class ListenStreams {
  private readonly audiences = new Map<string, Audience>();

  constructor(
    private readonly subscriptions: Subscriptions,
    private readonly newHandler: () => McpHttpHandler,
  ) {}

  /** Watches what the request asks for until its stream closes. Returns the handler that must answer it. */
  open(params: unknown, principal: Principal, outgoing: ServerResponse): McpHttpHandler {
    const key = viewKeyOf(principal);
    const audience = this.audiences.get(key) ?? this.newAudience();
    this.audiences.set(key, audience);
    audience.streams++;
    const stop = this.subscriptions.listen(params, principal, audience.notify);
    outgoing.once('close', () => {
      stop();
      if (--audience.streams === 0) this.audiences.delete(key);
    });
    return audience.handler;
  }

  async close(): Promise<void> {
    await Promise.all([...this.audiences.values()].map(({ handler }) => handler.close()));
  }

  private newAudience(): Audience {
    const handler = this.newHandler();
    return { handler, notify: (uri) => handler.notify.resourceUpdated(uri), streams: 0 };
  }
}
