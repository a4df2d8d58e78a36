import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../errors.js';
import { linkedController } from './signals.js';

interface RepeatOptions {
  /** The pause between the end of one round and the start of the next. */
  everyMs: number;
  /** Pauses before the first round too. */
  waitFirst?: boolean;
  /** Ends the loop as `stop` does. */
  signal?: AbortSignal;
  /** Hears of a lasting failure once, and again when its message changes or a round has succeeded. */
  onFailure: (error: unknown) => void;
}

export interface Loop {
  /** Aborts the signal of the round under way, and resolves when that round has ended. */
  stop(): Promise<void>;
}

/**
 * Does background work again and again, one round at a time. A failed round does not end the loop,
 * and the pauses do not keep the process alive.
 *
 * @example const loop = repeat({ everyMs: 1000, onFailure: (error) => logger.warn('sweep failed', { error }) }, sweep);
 */
export function repeat(options: RepeatOptions, round: (signal: AbortSignal) => Promise<unknown>): Loop {
  const { controller, release } = linkedController(options.signal);
  const ended = runRounds(options, round, controller.signal).finally(release);
  return {
    stop() {
      controller.abort();
      return ended;
    },
  };
}

async function runRounds(
  { everyMs, waitFirst, onFailure }: RepeatOptions,
  round: (signal: AbortSignal) => Promise<unknown>,
  signal: AbortSignal,
): Promise<void> {
  const pause = (): Promise<void> => delay(everyMs, undefined, { signal, ref: false }).catch(() => undefined);
  let lastFailure: string | undefined;
  if (waitFirst) await pause();
  while (!signal.aborted) {
    try {
      await round(signal);
      lastFailure = undefined;
    } catch (error) {
      if (!signal.aborted && messageOf(error) !== lastFailure) onFailure(error);
      lastFailure = messageOf(error);
    }
    await pause();
  }
}
