import { isAppError } from '@quarterdeck/base';
import type { StoredItem } from '../threads/schema.js';
import type { TurnChange } from '../threads/turns.js';

const noChange = (): TurnChange => ({ items: new Map(), followUps: new Map() });

const merged = (earlier: TurnChange, later: Partial<TurnChange>): TurnChange => ({
  ...earlier,
  ...later,
  items: new Map([...earlier.items, ...(later.items ?? [])]),
  followUps: new Map([...earlier.followUps, ...(later.followUps ?? [])]),
});

/** Stores a turn as it happens, one write at a time. Changes that wait together share a write. */
export class TurnWriter {
  private waiting = noChange();
  private next: Promise<void> | undefined;
  private last: Promise<unknown> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly write: (change: TurnChange) => Promise<void>,
    private readonly onLost: (reason: unknown) => void,
  ) {}

  /** Stores an item within `delayMs`, and lets the turn go on meanwhile. */
  put(item: StoredItem, delayMs = 0): void {
    this.waiting.items.set(item.id, item);
    // What a failed write held goes with the next, and the last one's failure is the turn's.
    const flush = (): void => void this.store().catch(() => undefined);
    if (delayMs === 0) flush();
    else this.timer ??= setTimeout(flush, delayMs);
  }

  /** Resolves once this change, and all before it, are stored. */
  store(change: Partial<TurnChange> = {}): Promise<void> {
    this.waiting = merged(this.waiting, change);
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!this.next) {
      this.next = this.last.then(() => this.writeWaiting());
      this.last = this.next.catch(() => undefined);
    }
    return this.next;
  }

  private async writeWaiting(): Promise<void> {
    const change = this.waiting;
    this.waiting = noChange();
    this.next = undefined;
    try {
      await this.write(change);
    } catch (error) {
      this.waiting = merged(change, this.waiting);
      if (isAppError(error) && error.reason === 'turn_lost') this.onLost(error);
      throw error;
    }
  }
}
