import { Deadline, isAppError } from '@quarterdeck/base';
import pLimit from 'p-limit';
import type { Status } from '../agent.js';
import type { AgentRecord } from '../repositories/conversation.js';
import { statusOf, statusSince } from './status.js';

const UNDER_WAY = new Set<Status>(['busy', 'pending', 'starting', 'stopping', 'canceling', 'deleting']);
/** How long the verdict that a chat is stuck is kept before its log is read again. */
const RECHECK_MS = 60_000;

interface Reading {
  time: string | undefined;
  expires: Deadline;
}

/** Finds the agents that should be getting on, and show no progress. */
export class ProgressCheck {
  private readonly readings = new Map<string, Reading>();

  constructor(private readonly stuckAfterMs: number) {}

  /** The same records, with `stuckSince` where it applies. */
  async mark(records: AgentRecord[], signal: AbortSignal): Promise<AgentRecord[]> {
    for (const [id, { expires }] of this.readings) if (expires.hasPassed) this.readings.delete(id);
    const limit = pLimit(8);
    return Promise.all(
      records.map(async (record) => {
        const { status } = statusOf(record);
        const since = statusSince(record);
        if (!UNDER_WAY.has(status) || !since || this.msUntilStuck(since) > 0) return record;
        const latest = status === 'busy' ? await limit(() => this.latestStep(record, since, signal)) : since;
        return latest && this.msUntilStuck(latest) <= 0 ? { ...record, stuckSince: latest } : record;
      }),
    );
  }

  private msUntilStuck(time: string): number {
    return Date.parse(time) + this.stuckAfterMs - Date.now();
  }

  /** Undefined when it cannot be read. A reading is kept while it proves progress, so listing stays cheap. */
  private async latestStep(
    { conversation }: AgentRecord,
    since: string,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    if (!conversation.readProgress) return since;
    let reading = this.readings.get(conversation.id);
    try {
      if (!reading) {
        const time = await conversation.readProgress(signal);
        reading = { time, expires: Deadline.in(Math.max(RECHECK_MS, this.msUntilStuck(time ?? since))) };
        this.readings.set(conversation.id, reading);
      }
    } catch (error) {
      if (!isAppError(error) || signal.aborted) throw error;
      return undefined;
    }
    return reading.time && reading.time > since ? reading.time : since;
  }
}
