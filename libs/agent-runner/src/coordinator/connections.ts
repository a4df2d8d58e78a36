import { type Logger, messageOf } from '@quarterdeck/base';
import {
  type ConnectionOptions,
  CoordinatorConnection,
  type CoordinatorRequest,
  Failover,
} from '@quarterdeck/coordinator-client';
import type * as z from 'zod';
import { isOutage } from './retry.js';

/** Sends a runner's requests to whichever coordinator answers, and logs each outage once. */
export class CoordinatorConnections {
  private readonly failover: Failover<CoordinatorConnection>;
  private isDown = false;

  constructor(
    urls: URL[],
    options: Omit<ConnectionOptions, 'url'>,
    private readonly logger: Logger,
  ) {
    this.failover = new Failover(urls.map((url) => new CoordinatorConnection({ ...options, url })));
  }

  get address(): string {
    return this.failover.current.address;
  }

  isOurs(): Promise<boolean> {
    return this.failover.current.isOurs();
  }

  /** The request must be harmless to repeat. */
  async call<T>(schema: z.ZodType<T>, request: CoordinatorRequest): Promise<T> {
    const { signal } = request;
    const before = this.failover.current;
    try {
      const reply = await this.failover.run(
        (connection) => connection.call(schema, { ...request, idempotent: true }),
        { tryNext: isOutage, signal },
      );
      if (this.isDown || this.failover.current !== before)
        this.logger.info('A coordinator answers again', { coordinator: this.address });
      this.isDown = false;
      return reply;
    } catch (error) {
      if (signal?.aborted || !isOutage(error)) throw error;
      if (!this.isDown) this.logger.warn(`No coordinator answers. ${messageOf(error)}`);
      this.isDown = true;
      throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.failover.all.map((connection) => connection.close()));
  }
}
