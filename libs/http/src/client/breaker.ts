import { Deadline } from '@quarterdeck/base';

/** `unknown` is for a call that says nothing about the backend, such as one that the caller gave up. */
export type Verdict = 'alive' | 'outage' | 'unknown';

export interface BreakerLimits {
  /** Outages in a row that open it. */
  threshold: number;
  /** How long it stays open before it lets trial calls through. */
  recoveryMs: number;
  /** How many of those may run at once. By default any number. */
  trials?: number;
}

/** A circuit breaker. A call reports its verdict when it likes, since a stream outlasts its promise. */
export class Breaker {
  /** Outages since the backend last answered. */
  failures = 0;
  lastFailure: Date | undefined;
  private recovery = Deadline.in(0);
  private trials = 0;

  constructor(private readonly limits: BreakerLimits) {}

  get state(): 'closed' | 'open' | 'half_open' {
    if (this.failures < this.limits.threshold) return 'closed';
    return this.recovery.hasPassed ? 'half_open' : 'open';
  }

  get waitSeconds(): number {
    return Math.max(1, Math.ceil(this.recovery.leftMs / 1000));
  }

  /**
   * Gives the function that takes the call's verdict, or undefined if no call may be made.
   * A caller that paces itself is always let through, so that it finds out when the backend is back.
   */
  enter({ isPaced = false } = {}): ((verdict: Verdict) => void) | undefined {
    const { state } = this;
    const { recoveryMs, trials = Infinity } = this.limits;
    const isBarred = state === 'open' || (state === 'half_open' && this.trials >= trials);
    if (isBarred && !isPaced) return undefined;
    const trial = Number(state === 'half_open');
    this.trials += trial;
    return (verdict) => {
      this.trials -= trial;
      if (verdict === 'alive') this.failures = 0;
      if (verdict !== 'outage') return;
      this.failures++;
      this.lastFailure = new Date();
      this.recovery = Deadline.in(recoveryMs);
    };
  }
}
