/** A moment on the monotonic clock, so that setting the system's clock neither ends nor extends a wait. */
export class Deadline {
  static readonly NEVER = new Deadline(Infinity);

  private constructor(private readonly at: number) {}

  static in(ms: number): Deadline {
    return new Deadline(performance.now() + ms);
  }

  /** Zero once it has passed. */
  get leftMs(): number {
    return Math.max(0, this.at - performance.now());
  }

  get hasPassed(): boolean {
    return this.leftMs === 0;
  }

  /** A later deadline or, for a negative number, an earlier one. */
  plus(ms: number): Deadline {
    return new Deadline(this.at + ms);
  }
}
