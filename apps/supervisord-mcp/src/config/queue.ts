import { AppError, linkedController, sleep } from '@quarterdeck/base';
import type { Call } from '@quarterdeck/mcp-core';
import type { Daemon } from '../hosts/daemon.js';

/** Lets one configuration change at a time work on each daemon. */
export class ConfigQueue {
  private readonly tails = new Map<Daemon, Promise<unknown>>();

  /**
   * The work's result, or undefined if the call's time runs out first. Work that has begun goes on to its
   * end, also when cancelled; work that is still waiting for its turn is dropped.
   */
  async run<T>(
    daemon: Daemon,
    call: Call,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T | undefined> {
    const { controller, release } = linkedController(call.signal);
    let hasBegun = false;
    const turn = (this.tails.get(daemon) ?? Promise.resolve()).then(() => {
      controller.signal.throwIfAborted();
      hasBegun = true;
      return call.uninterrupted(work);
    });
    this.tails.set(
      daemon,
      turn.catch(() => undefined),
    );
    const timeUp = sleep(call.deadline.leftMs, controller.signal).then(() => {
      if (hasBegun) return undefined;
      throw new AppError('conflict', 'Another configuration change is still under way; nothing was done.', {
        hint: 'Call again when it has finished.',
        retryable: true,
      });
    });
    try {
      return await Promise.race([turn, timeUp]);
    } finally {
      controller.abort();
      release();
    }
  }
}
