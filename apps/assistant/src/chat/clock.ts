/** A turn's time limit, which stands still while a person decides. */
export class Clock {
  private timer: NodeJS.Timeout | undefined;
  private endsAt = 0;
  private pauses = 0;
  private isStopped = false;

  constructor(
    private leftMs: number,
    private readonly onExpiry: () => void,
  ) {
    this.run();
  }

  /** In epoch ms, as things stand. */
  get deadline(): number {
    return this.pauses > 0 ? Date.now() + this.leftMs : this.endsAt;
  }

  async pausedFor<T>(wait: Promise<T>): Promise<T> {
    this.leftMs = this.deadline - Date.now();
    this.pauses++;
    clearTimeout(this.timer);
    try {
      return await wait;
    } finally {
      if (--this.pauses === 0 && !this.isStopped) this.run();
    }
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private run(): void {
    this.endsAt = Date.now() + this.leftMs;
    this.timer = setTimeout(this.onExpiry, this.leftMs);
  }
}
