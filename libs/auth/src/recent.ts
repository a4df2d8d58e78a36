import { Deadline } from '@quarterdeck/base';

const MAX_ENTRIES = 10_000;

/** Remembers what a token was found to be for a short time, so that a call costs no query or signature check. */
export class RecentChecks<T> {
  private readonly entries = new Map<string, { result: Promise<T>; until: Deadline }>();

  constructor(private readonly keepMs: number) {}

  /** Callers of one key share a check. Its time counts from its start, and a failure is not kept. */
  get(key: string, check: () => Promise<T>): Promise<T> {
    const known = this.entries.get(key);
    if (known && !known.until.hasPassed) return known.result;
    if (this.entries.size >= MAX_ENTRIES) this.entries.clear();
    const entry = { until: Deadline.in(this.keepMs), result: check() };
    this.entries.set(key, entry);
    entry.result.catch(() => this.entries.get(key) === entry && this.entries.delete(key));
    return entry.result;
  }
}
