import { type Logger, messageOf, sleep } from '@quarterdeck/base';

/** Background work that is done again and again, one round at a time. */
export class Repeating {
  private readonly stopping = new AbortController();
  private running: Promise<void> | undefined;

  constructor(
    private readonly options: { name: string; everyMs: number; logger: Logger },
    private readonly round: (signal: AbortSignal) => Promise<void>,
  ) {}

  start(): void {
    this.running = this.repeat(this.stopping.signal);
  }

  async close(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  private async repeat(signal: AbortSignal): Promise<void> {
    const { name, everyMs, logger } = this.options;
    let lastFailure: string | undefined;
    while (!signal.aborted) {
      try {
        await this.round(signal);
        lastFailure = undefined;
      } catch (error) {
        // A lasting outage is logged once.
        if (!signal.aborted && messageOf(error) !== lastFailure) logger.warn(`${name} failed`, { error });
        lastFailure = messageOf(error);
      }
      await sleep(everyMs, signal).catch(() => undefined);
    }
  }
}
