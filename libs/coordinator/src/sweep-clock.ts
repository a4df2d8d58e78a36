import { Deadline } from '@quarterdeck/base';
import type { Kysely } from 'kysely';
import type { Limits } from './settings.js';
import type { Schema } from './store/schema.js';
import type { Transaction } from './store/store.js';

export function sweepIntervalOf({ deadMs, claimMs, noMatchMs, stoppingMs, runMs }: Limits): number {
  return Math.max(50, Math.min(20_000, deadMs, claimMs, noMatchMs, stoppingMs, runMs) / 4);
}

/** A gap between sweeps means sleep, an outage or a clock that was set forward. No runner could be heard in it. */
const isAfterGap = ({ swept_at }: Schema['watch'], now: number, limits: Limits): boolean =>
  now - swept_at > Math.max(1000, 3 * sweepIntervalOf(limits));

/** For how long some coordinator has been sweeping without a gap. */
async function sweptForMs(db: Kysely<Schema>, limits: Limits): Promise<number> {
  const watch = await db.selectFrom('watch').selectAll().executeTakeFirstOrThrow();
  const now = Date.now();
  return isAfterGap(watch, now, limits) ? 0 : now - watch.since;
}

/** A heartbeat's list may be older than work that has only just begun. After a gap, no work's age is known. */
export async function isTooRecentToMiss(
  db: Kysely<Schema>,
  limits: Limits,
  begunAt: number,
): Promise<boolean> {
  return Math.abs(Date.now() - begunAt) < limits.claimMs || (await sweptForMs(db, limits)) < limits.claimMs;
}

/**
 * Judges deadlines that start at stored times. Those are wall-clock times, as several machines share them,
 * so two rules guard against a clock that is set. After a gap every deadline starts anew. And a deadline
 * also passes once this process has seen its start unchanged for that long, by the monotonic clock.
 */
export class SweepClock {
  /** The wall-clock time at which the current sweep began. */
  now = 0;
  private since = 0;
  private previous = new Map<string, Deadline>();
  private current = new Map<string, Deadline>();

  constructor(private readonly limits: Limits) {}

  /** Begins a sweep, and records it for every coordinator. */
  async begin(tx: Transaction): Promise<void> {
    const { db, now } = tx;
    const last = await db
      .selectFrom('watch')
      .selectAll()
      .modifyEnd(tx.rowLock('for update'))
      .executeTakeFirstOrThrow();
    const since = isAfterGap(last, now, this.limits) ? now : Math.min(now, last.since);
    await db.updateTable('watch').set({ since, swept_at: now }).execute();
    // Another coordinator may have been the one to notice a gap.
    this.previous = since > this.since ? new Map<string, Deadline>() : this.current;
    this.current = new Map();
    [this.now, this.since] = [now, since];
  }

  /** Whether `ms` have passed since `start`. `subject` is the id of the runner, run, job or session. */
  hasPassed(subject: string, ms: number, start: number | null): boolean {
    if (start === null) return false;
    const key = `${subject} ${ms} ${start}`;
    const observed = this.previous.get(key) ?? Deadline.in(ms);
    this.current.set(key, observed);
    return observed.hasPassed || this.now - Math.max(start, this.since) > ms;
  }
}
