import { randomBytes } from 'node:crypto';
import { countOf, type Logger, messageOf } from '@quarterdeck/base';
import { type ClaimedRun, MAX_EVENT_BATCH, type SessionResult } from '@quarterdeck/coordinator-protocol';
import type { TurnEvent } from '../executor.js';
import type { CoordinatorApi } from './api.js';
import { notice, outlineOf } from './events.js';
import { hasStatus, isRejected, untilAnswered } from './retry.js';

const MB = 1024 * 1024;
/** Well under the coordinator's limit of 4 MB for a request. It is also the most that one event may take. */
const MAX_BATCH_BYTES = MB;
/**
 * A long outage must not use up the runner's memory.
 * @limit A run's events that wait while no coordinator answers. The oldest then give way to a notice.
 */
const MAX_QUEUE_BYTES = 32 * MB;
/** What `drained` waits for. Single posts are slow, so the agent is held back later for them. */
const SHORT_BYTES = { batches: MB, singles: 8 * MB };
/** A coordinator that takes longer for one request counts as away. */
const AWAY_AFTER_MS = 2000;

/** An event is kept as text, which has a known size and holds on to no larger string that it was cut from. */
interface Entry {
  number: number;
  json: string;
  bytes: number;
}

/** Sends one run's events in order and once each, in batches where the coordinator takes them. */
export class EventQueue {
  private readonly keyPrefix = randomBytes(6).toString('hex');
  private readonly path: string;
  private readonly waiting: Entry[] = [];
  private readonly waiters = new Set<() => void>();
  private waitingBytes = 0;
  private lastNumber = 0;
  /** Every event up to this one has been stored, refused or left out. */
  private settledNumber = 0;
  /** The events that gave way, which all lie just before the first waiting one. */
  private gap: { count: number; lastNumber: number } | undefined;
  private isSending = false;
  private isAway = false;
  private lacksBatchRoute = false;

  constructor(
    private readonly run: Pick<ClaimedRun, 'run_id' | 'session_id'>,
    private readonly api: Pick<CoordinatorApi, 'level' | 'postText'>,
    private readonly logger: Logger,
    /** Aborts when the runner can wait no longer. */
    private readonly signal: AbortSignal,
  ) {
    this.path = `/sessions/${encodeURIComponent(run.session_id)}/events`;
  }

  /** How many events wait to be posted one by one. */
  get waitingSingles(): number {
    return this.sendsBatches ? 0 : this.waiting.length;
  }

  private get sendsBatches(): boolean {
    return this.api.level >= 2 && !this.lacksBatchRoute;
  }

  add(event: TurnEvent): void {
    let entry = this.entryOf(event, this.lastNumber + 1);
    if (entry.bytes > MAX_BATCH_BYTES) entry = this.entryOf(outlineOf(event, entry.bytes), entry.number);
    this.lastNumber = entry.number;
    this.waiting.push(entry);
    this.waitingBytes += entry.bytes;
    if (this.waitingBytes > MAX_QUEUE_BYTES) this.dropOldest();
    if (this.isSending) return;
    this.isSending = true;
    // Later, so that the rest of a burst joins the first batch.
    setImmediate(() => void this.sendWaiting());
  }

  /** Posts the run's result ahead of any waiting events, whatever its size. */
  postResult(result: SessionResult): Promise<void> {
    return this.send([this.entryOf({ event_type: 'result', ...result }, 0)]);
  }

  /** Settles once the events that were added so far are dealt with. */
  sent(): Promise<void> {
    const { lastNumber } = this;
    return this.until(() => this.settledNumber >= lastNumber);
  }

  /** Settles when the queue is short, or the coordinator is away and the agent must work on. */
  drained(signal: AbortSignal): Promise<void> {
    const isShort = (): boolean =>
      this.waitingBytes <= SHORT_BYTES[this.sendsBatches ? 'batches' : 'singles'];
    return this.until(() => this.isAway || isShort(), signal);
  }

  private until(holds: () => boolean, signal?: AbortSignal): Promise<void> {
    if (holds() || signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const check = (): void => {
        if (!holds() && !signal?.aborted) return;
        this.waiters.delete(check);
        signal?.removeEventListener('abort', check);
        resolve();
      };
      this.waiters.add(check);
      signal?.addEventListener('abort', check);
    });
  }

  private wakeWaiters(): void {
    for (const check of this.waiters) check();
  }

  private entryOf(event: TurnEvent, number: number): Entry {
    const { session_id, run_id } = this.run;
    const event_key = `${this.keyPrefix}-${number}`;
    const json = JSON.stringify({
      timestamp: new Date().toISOString(),
      ...event,
      session_id,
      run_id,
      event_key,
    });
    return { number, json, bytes: Buffer.byteLength(json) };
  }

  private takeOldest(maxCount: number, maxBytes: number): Entry[] {
    let [count, bytes] = [0, 0];
    for (const entry of this.waiting) {
      if (count > 0 && (count === maxCount || bytes + entry.bytes > maxBytes)) break;
      count++;
      bytes += entry.bytes;
    }
    this.waitingBytes -= bytes;
    return this.waiting.splice(0, count);
  }

  /** A batch's worth goes at once, as shifting a long list for every new event would be slow. */
  private dropOldest(): void {
    while (this.waitingBytes > MAX_QUEUE_BYTES) {
      const dropped = this.takeOldest(Infinity, MAX_BATCH_BYTES);
      this.gap = { count: (this.gap?.count ?? 0) + dropped.length, lastNumber: dropped.at(-1)!.number };
    }
  }

  private nextBatch(): Entry[] {
    if (!this.gap) return this.takeOldest(this.sendsBatches ? MAX_EVENT_BATCH : 1, MAX_BATCH_BYTES);
    const { count, lastNumber } = this.gap;
    this.gap = undefined;
    const text = `[Left out, as the coordinator could not take them in time: ${countOf(count, 'event')}]`;
    return [this.entryOf(notice(text), lastNumber)];
  }

  private async sendWaiting(): Promise<void> {
    while (this.waiting.length > 0 && !this.signal.aborted) {
      const batch = this.nextBatch();
      this.wakeWaiters();
      await this.send(batch);
      this.settledNumber = batch.at(-1)!.number;
    }
    this.takeOldest(Infinity, Infinity);
    this.settledNumber = this.lastNumber;
    this.isSending = false;
    this.wakeWaiters();
  }

  /** A batch is stored whole or not at all, so a refused one is halved until the event at fault is alone. */
  private async send(entries: Entry[]): Promise<void> {
    const asBatch = this.sendsBatches;
    if (!asBatch && entries.length > 1) {
      for (const entry of entries) await this.send([entry]);
      return;
    }
    try {
      const events = entries.map(({ json }) => json).join(',');
      if (asBatch) await this.post(`${this.path}/batch`, `{"events":[${events}]}`, entries.length);
      else await this.post(this.path, events, 1);
    } catch (error) {
      if (this.signal.aborted) return;
      // An older coordinator may have taken over.
      if (asBatch && hasStatus(error, 404, 405)) {
        this.lacksBatchRoute = true;
        return this.send(entries);
      }
      if (entries.length === 1 || !isRejected(error))
        return this.logger.warn(
          `${this.path} refused ${countOf(entries.length, 'event')}. ${messageOf(error)}`,
        );
      const half = Math.ceil(entries.length / 2);
      await this.send(entries.slice(0, half));
      await this.send(entries.slice(half));
    }
  }

  private async post(path: string, body: string, count: number): Promise<void> {
    const { signal } = this;
    const noteAbsence = (): void => {
      this.isAway = true;
      this.wakeWaiters();
    };
    const timer = setTimeout(noteAbsence, AWAY_AFTER_MS);
    try {
      await untilAnswered(() => this.api.postText(path, body, signal), {
        signal,
        onRetry: noteAbsence,
        // Halving finds the cause of a 500 sooner than repeating the whole batch.
        ...(count > 1 && { serverErrors: 1 }),
      });
    } finally {
      clearTimeout(timer);
      this.isAway = false;
    }
  }
}
