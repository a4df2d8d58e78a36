/** What keeps the process alive besides its holders. */
export interface Activity {
  /** Whether any run is queued or active. */
  hasWork(): Promise<boolean>;
  /** Of the last request by any HTTP client, in epoch milliseconds. */
  lastRequestAt(): number;
}

/** However short the idle time, the client that started the process gets this long to make its call. */
const FIRST_CALL_MS = 10_000;

/** Decides when the process ends. A call is either held before that decision or refused after it. */
export class Lifetime {
  calls = 0;
  private readonly ending = new AbortController();
  private holdsEver = 0;
  private lastUsedAt = Date.now();

  constructor(
    private readonly activity: Activity,
    private readonly idleMs: number,
  ) {}

  /** Aborts with the reason, in words. */
  get signal(): AbortSignal {
    return this.ending.signal;
  }

  /** False if it is too late. */
  hold(until: Promise<unknown>): boolean {
    if (this.signal.aborted) return false;
    this.calls++;
    this.holdsEver++;
    void until.then(() => {
      this.calls--;
      this.lastUsedAt = Date.now();
    });
    return true;
  }

  end(reason: string): void {
    this.ending.abort(reason);
  }

  async endIfUnused(reason: string): Promise<void> {
    const holds = this.holdsEver;
    const requestAt = this.activity.lastRequestAt();
    if (this.calls > 0 || (await this.activity.hasWork())) return;
    // A call that came while we looked may have queued a run that the look missed.
    if (holds === this.holdsEver && requestAt === this.activity.lastRequestAt()) this.end(reason);
  }

  /** Call it regularly. */
  async endIfIdle(): Promise<void> {
    if (await this.activity.hasWork()) this.lastUsedAt = Date.now();
    const quietMs = Date.now() - Math.max(this.lastUsedAt, this.activity.lastRequestAt());
    if (quietMs >= Math.max(this.idleMs, this.holdsEver === 0 ? FIRST_CALL_MS : 0))
      await this.endIfUnused('idle');
  }
}
