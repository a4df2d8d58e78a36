/** What keeps the process alive besides the tool calls that hold it. */
export interface Activity {
  /** Whether any run is queued or active. */
  hasWork(): Promise<boolean>;
  /** How many requests HTTP clients have made so far. */
  requestCount(): number;
}

/** However short the idle time, the client that started the process gets this long to make its call. */
const FIRST_CALL_MS = 10_000;

/** Decides when the process ends. A call is either held before that decision or refused after it. */
export class Lifetime {
  calls = 0;
  private readonly ending = new AbortController();
  private holdsEver = 0;
  private seenRequests: number;
  private lastUsedAt = performance.now();

  constructor(
    private readonly activity: Activity,
    private readonly idleMs: number,
  ) {
    this.seenRequests = activity.requestCount();
  }

  /** Aborts with the reason, in words. */
  get signal(): AbortSignal {
    return this.ending.signal;
  }

  /** Keeps the process alive until the promise resolves. Returns false if the process is already ending. */
  hold(until: Promise<unknown>): boolean {
    if (this.signal.aborted) return false;
    this.calls++;
    this.holdsEver++;
    void until.then(() => {
      this.calls--;
      this.lastUsedAt = performance.now();
    });
    return true;
  }

  end(reason: string): void {
    this.ending.abort(reason);
  }

  async endIfUnused(reason: string): Promise<void> {
    const holds = this.holdsEver;
    const requests = this.activity.requestCount();
    if (this.calls > 0 || (await this.activity.hasWork())) return;
    // A call that came while we looked may have queued a run that the look missed.
    if (holds === this.holdsEver && requests === this.activity.requestCount()) this.end(reason);
  }

  /** Call it regularly. */
  async endIfIdle(): Promise<void> {
    const hasWork = await this.activity.hasWork();
    const requests = this.activity.requestCount();
    if (hasWork || requests !== this.seenRequests) {
      [this.lastUsedAt, this.seenRequests] = [performance.now(), requests];
      return;
    }
    const quietMs = performance.now() - this.lastUsedAt;
    if (quietMs >= Math.max(this.idleMs, this.holdsEver === 0 ? FIRST_CALL_MS : 0))
      await this.endIfUnused('idle');
  }
}
