/** Holds every pending step of the simulation, so that all can be run early or dropped. */
export class Clock {
  private readonly steps = new Map<() => void, NodeJS.Timeout | undefined>();
  private latest = 0;
  private rewoundMs = 0;

  /** Strictly increasing, so that the order of two events always shows in their times. */
  now(): string {
    this.latest = Math.max(this.latest + 1, Date.now() * 1000);
    const micros = String(this.latest % 1000).padStart(3, '0');
    return new Date(Math.floor(this.latest / 1000) - this.rewoundMs).toISOString().replace('Z', `${micros}Z`);
  }

  /** Dates whatever `action` does back by so many minutes. */
  backdated<T>(minutes: number, action: () => T): T {
    this.rewoundMs = minutes * 60_000;
    try {
      return action();
    } finally {
      this.rewoundMs = 0;
    }
  }

  /** Returns a function that cancels the step. After `Infinity` only `settle` runs it. */
  after(ms: number, action: () => void): () => void {
    const cancel = () => {
      clearTimeout(this.steps.get(step));
      this.steps.delete(step);
    };
    const step = () => {
      cancel();
      action();
    };
    this.steps.set(step, Number.isFinite(ms) ? setTimeout(step, ms).unref() : undefined);
    return cancel;
  }

  settle(): void {
    for (const step of this.steps.keys()) step();
  }

  stop(): void {
    for (const timer of this.steps.values()) clearTimeout(timer);
    this.steps.clear();
  }
}
