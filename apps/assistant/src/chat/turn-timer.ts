import { Deadline } from '@quarterdeck/base';

/** A turn's time limit, which stands still while a person decides. */
export class TurnTimer {
  private timer: NodeJS.Timeout | undefined;
  private endsAt = Deadline.NEVER;
  private pauses = 0;
  private isStopped = false;

  constructor(
    private leftMs: number,
    private readonly onExpiry: () => void,
  ) {
    this.run();
  }

  /** The moment at which the time is up, unless another pause comes. */
  get deadline(): Deadline {
    return this.pauses > 0 ? Deadline.in(this.leftMs) : this.endsAt;
  }

  async pausedFor<T>(wait: Promise<T>): Promise<T> {
    this.leftMs = this.deadline.leftMs;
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
    this.endsAt = Deadline.in(this.leftMs);
    this.timer = setTimeout(this.onExpiry, this.leftMs);
  }
}
