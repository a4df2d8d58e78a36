import { AppError, withinTime } from '@quarterdeck/base';
import type { Call } from '@quarterdeck/mcp-core';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Daemon } from '../hosts/daemon.js';

/** Lets one configuration change at a time work on each daemon. */
export class ConfigQueue {
  private readonly queues = new Map<Daemon, LimitFunction>();

  isBusy(daemon: Daemon): boolean {
    const queue = this.queues.get(daemon);
    return queue !== undefined && queue.activeCount + queue.pendingCount > 0;
  }

  /**
   * The work's result, or undefined if the call's time runs out first. Work that has begun goes on to its
   * end, also when cancelled; work that is still queued is dropped.
   */
  async run<T>(
    daemon: Daemon,
    call: Call,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T | undefined> {
    const queue = this.queues.get(daemon) ?? pLimit(1);
    this.queues.set(daemon, queue);
    let hasBegun = false;
    const result = await withinTime({ ms: call.deadline.leftMs, signal: call.signal }, (signal) =>
      queue(() => {
        signal.throwIfAborted();
        hasBegun = true;
        return call.uninterrupted(work);
      }),
    );
    if (hasBegun) return result;
    throw new AppError('conflict', 'Another configuration change is still under way; nothing was done.', {
      hint: 'Call again when it has finished.',
      retryable: true,
    });
  }
}
