import { type Principal, viewKeyOf } from '@quarterdeck/auth';
import { AppError, isRecord, sleep } from '@quarterdeck/base';
import type { Resources } from './resources.js';

type Notify = (uri: string) => void;

const keyOf = (uri: string, principal: Principal): string => viewKeyOf(principal) + uri;

interface Watch {
  /** How often each has subscribed. It is told once all the same. */
  listeners: Map<Notify, number>;
  controller: AbortController;
  firstReading: Promise<string>;
}

/** @limit The pause between readings of a subscribed resource. A change is told no sooner. */
const POLL_MS = 1000;
/** @limit Resources that a server watches for subscribers. A further subscription is refused. */
const MAX_WATCHED = 200;

/** Polls each resource that has a subscriber, once for all of them, and nothing else. */
export class Subscriptions {
  private readonly watches = new Map<string, Watch>();

  constructor(private readonly resources: Pick<Resources, 'fingerprint' | 'resolve'>) {}

  /** Resolves once the present state is known, so that no later change is missed. */
  add(uri: string, principal: Principal, notify: Notify): Promise<unknown> {
    const watch = this.watches.get(keyOf(uri, principal)) ?? this.begin(uri, principal);
    watch.listeners.set(notify, (watch.listeners.get(notify) ?? 0) + 1);
    return watch.firstReading;
  }

  remove(uri: string, principal: Principal, notify: Notify): void {
    const watch = this.watches.get(keyOf(uri, principal));
    const count = watch?.listeners.get(notify);
    if (!watch || !count) return;
    if (count > 1) watch.listeners.set(notify, count - 1);
    else watch.listeners.delete(notify);
    if (watch.listeners.size > 0) return;
    watch.controller.abort();
    this.watches.delete(keyOf(uri, principal));
  }

  /** Serves the parameters of a `subscriptions/listen` until the returned function is called. */
  listen(params: unknown, principal: Principal, notify: Notify): () => void {
    const asked =
      isRecord(params) && isRecord(params.notifications) && params.notifications.resourceSubscriptions;
    const uris = (Array.isArray(asked) ? asked.slice(0, MAX_WATCHED) : []).filter((uri): uri is string => {
      if (typeof uri !== 'string') return false;
      try {
        void this.add(uri, principal, notify);
        return true;
      } catch {
        // The request has no way to refuse one address of several.
        return false;
      }
    });
    return () => uris.splice(0).forEach((uri) => this.remove(uri, principal, notify));
  }

  close(): void {
    for (const { controller } of this.watches.values()) controller.abort();
    this.watches.clear();
  }

  private begin(uri: string, principal: Principal): Watch {
    this.resources.resolve(uri, principal);
    if (this.watches.size >= MAX_WATCHED) throw tooManySubscriptions();
    const controller = new AbortController();
    const firstReading = this.resources.fingerprint(uri, { principal, signal: controller.signal });
    const watch: Watch = { listeners: new Map(), controller, firstReading };
    this.watches.set(keyOf(uri, principal), watch);
    // It ends only by being aborted.
    this.poll(uri, principal, watch).catch(() => undefined);
    return watch;
  }

  private async poll(
    uri: string,
    principal: Principal,
    { listeners, controller: { signal }, firstReading }: Watch,
  ): Promise<void> {
    for (let known = await firstReading; ;) {
      await sleep(POLL_MS, signal);
      const latest = await this.resources.fingerprint(uri, { principal, signal });
      signal.throwIfAborted();
      if (latest !== known) for (const notify of listeners.keys()) notify(uri);
      known = latest;
    }
  }
}

function tooManySubscriptions(): AppError {
  return new AppError('limit_exceeded', `At most ${MAX_WATCHED} resources are watched at once.`, {
    hint: 'Unsubscribe from some, or subscribe to a list instead of its members.',
  });
}

/** One client's `resources/subscribe` requests, where asking twice is the same as asking once. */
export class Subscriber {
  private readonly uris = new Set<string>();

  constructor(
    private readonly subscriptions: Subscriptions,
    private readonly principal: Principal,
    readonly notify: Notify,
  ) {}

  async subscribe(uri: string): Promise<void> {
    if (this.uris.has(uri)) return;
    const firstReading = this.subscriptions.add(uri, this.principal, this.notify);
    this.uris.add(uri);
    await firstReading;
  }

  unsubscribe(uri: string): void {
    if (this.uris.delete(uri)) this.subscriptions.remove(uri, this.principal, this.notify);
  }

  close(): void {
    for (const uri of this.uris) this.unsubscribe(uri);
  }
}
