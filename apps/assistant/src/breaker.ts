import type { BreakerReport } from '@quarterdeck/assistant-wire';
import type { Settings } from '@quarterdeck/mcp-core';
import { milliseconds, wholeNumber } from './settings.js';

/** `unknown` is for a call that the caller gave up, which says nothing about the backend. */
export type Verdict = 'alive' | 'outage' | 'unknown';

interface Limits {
  threshold: number;
  recoveryMs: number;
  /** Calls let through at once while half open. */
  trials: number;
}

/** A circuit breaker for streams, which outlast the promise that cockatiel's would judge. */
export class Breaker {
  private failures = 0;
  private lastFailure: number | undefined;
  private trials = 0;

  constructor(private readonly limits: Limits) {}

  static from(settings: Settings, backend: 'MCP' | 'GEMINI'): Breaker {
    return new Breaker({
      threshold: wholeNumber(settings, `CIRCUIT_BREAKER_${backend}_FAILURE_THRESHOLD`),
      recoveryMs: milliseconds(settings, `CIRCUIT_BREAKER_${backend}_RECOVERY_TIMEOUT`),
      trials: backend === 'MCP' ? 3 : 2,
    });
  }

  get state(): BreakerReport['state'] {
    if (this.failures < this.limits.threshold) return 'closed';
    return this.waitMs > 0 ? 'open' : 'half_open';
  }

  get waitSeconds(): number {
    return Math.max(1, Math.ceil(this.waitMs / 1000));
  }

  /** Gives the function that takes the call's verdict, or undefined if no call may be made. */
  enter(): ((verdict: Verdict) => void) | undefined {
    const { state } = this;
    if (state === 'open' || (state === 'half_open' && this.trials >= this.limits.trials)) return undefined;
    const trial = Number(state === 'half_open');
    this.trials += trial;
    return (verdict) => {
      this.trials -= trial;
      if (verdict === 'alive') this.failures = 0;
      if (verdict !== 'outage') return;
      this.failures++;
      this.lastFailure = Date.now();
    };
  }

  report(): BreakerReport {
    const last_failure = this.lastFailure === undefined ? null : new Date(this.lastFailure).toISOString();
    return { state: this.state, failure_count: this.failures, last_failure };
  }

  private get waitMs(): number {
    return (this.lastFailure ?? 0) + this.limits.recoveryMs - Date.now();
  }
}
