import { Deadline, sleep } from '@quarterdeck/base';
import type { HttpResponse } from '@quarterdeck/http';

const WINDOW_MS = 60_000;
/** How soon to look again when the last requests of a window are under way. */
const RECHECK_MS = 20;

interface Allowance {
  remaining: number;
  /** Coder's own name for the window: its end in Unix seconds. */
  reset: number;
  /** The same moment on our monotonic clock. */
  end: Deadline;
}

/** Whether the rate limiter turned the request away, in which case no handler saw it. */
export function wasRateLimited(response: HttpResponse): boolean {
  return response.status === 429 && response.header('x-ratelimit-remaining') === '0';
}

/** Holds requests back that Coder's headers say it would refuse. Coder counts each path by itself. */
export class Pacer {
  private readonly allowances = new Map<string, Allowance>();
  private readonly underWay = new Map<string, number>();
  private nextSweep = Deadline.in(0);

  /** Sends when the path has room. If that is further off than `maxWaitMs`, it throws the error of `tooLong`. */
  async pace(
    path: string,
    send: () => Promise<HttpResponse>,
    options: { maxWaitMs: number; signal?: AbortSignal; tooLong: (waitMs: number) => Error },
  ): Promise<HttpResponse> {
    const deadline = Deadline.in(options.maxWaitMs);
    for (let waitMs = this.waitMs(path); waitMs > 0; waitMs = this.waitMs(path)) {
      if (waitMs > deadline.leftMs) throw options.tooLong(waitMs);
      await sleep(waitMs, options.signal);
    }
    this.count(path, 1);
    try {
      const response = await send();
      this.learn(path, response);
      return response;
    } finally {
      this.count(path, -1);
    }
  }

  private waitMs(path: string): number {
    const allowance = this.allowances.get(path);
    if (!allowance || allowance.remaining > (this.underWay.get(path) ?? 0)) return 0;
    const left = allowance.end.leftMs;
    return allowance.remaining > 0 ? Math.min(left, RECHECK_MS) : left;
  }

  private count(path: string, change: number): void {
    const count = (this.underWay.get(path) ?? 0) + change;
    if (count > 0) this.underWay.set(path, count);
    else this.underWay.delete(path);
  }

  private learn(path: string, response: HttpResponse): void {
    const remaining = Number.parseInt(response.header('x-ratelimit-remaining') ?? '');
    const reset = Number.parseInt(response.header('x-ratelimit-reset') ?? '');
    if (Number.isNaN(remaining + reset)) return;
    const known = this.allowances.get(path);
    // Answers overtake each other, so within a window the lowest count is the latest.
    if (known?.reset === reset) known.remaining = Math.min(known.remaining, remaining);
    else {
      // Coder's clock need not agree with ours.
      const theirNow = Date.parse(response.header('date') ?? '') || Date.now();
      const end = Deadline.in(Math.min(reset * 1000 - theirNow, WINDOW_MS));
      this.allowances.set(path, { remaining, reset, end });
    }
    if (!this.nextSweep.hasPassed) return;
    this.nextSweep = Deadline.in(WINDOW_MS);
    for (const [key, { end }] of this.allowances) if (end.hasPassed) this.allowances.delete(key);
  }
}
