import { AppError, isAppError, type Logger, messageOf, sleep } from '@quarterdeck/base';
import {
  Connection,
  type ConnectionOptions,
  type CoordinatorRequest,
  replyStatusOf,
} from '@quarterdeck/coordinator-client';
import type * as z from 'zod';

const FIRST_DELAY_MS = 50;
const MAX_DELAY_MS = 2000;

/** Whether another coordinator, or the same one later, may answer differently. */
export function isOutage(error: unknown): boolean {
  const status = replyStatusOf(error);
  if (status !== undefined) return status >= 500 || status === 429 || status === 408;
  return isAppError(error, 'unavailable', 'timeout');
}

/** Repeats the work, ever more slowly, until it succeeds, fails for good or the signal aborts. */
export async function persist<T>(
  work: () => Promise<T>,
  mayPass: (error: unknown) => boolean,
  signal: AbortSignal | undefined,
): Promise<T> {
  for (let delay = FIRST_DELAY_MS; ; delay = Math.min(delay * 2, MAX_DELAY_MS)) {
    try {
      return await work();
    } catch (error) {
      signal?.throwIfAborted();
      if (!mayPass(error)) throw error;
    }
    await sleep(delay * (0.5 + Math.random() / 2), signal);
  }
}

/** Coordinators that share a database. Requests go to one until it fails, and then to the next. */
export class Coordinators {
  private readonly all: Connection[];
  private current: Connection;
  private isDown = false;

  constructor(
    urls: string,
    options: Omit<ConnectionOptions, 'url'>,
    private readonly logger: Logger,
  ) {
    const addresses = urls.split(',').flatMap((url) => url.trim() || []);
    const areValid = addresses.every((url) => /^https?:\/\//i.test(url) && URL.canParse(url));
    this.all = areValid ? addresses.map((url) => new Connection({ ...options, url })) : [];
    if (!this.all[0]) {
      throw new AppError('not_configured', "A coordinator's address must start with http:// or https://.", {
        hint: 'Correct AGENT_ORCHESTRATOR_API_URL. Several addresses are separated by commas.',
      });
    }
    this.current = this.all[0];
  }

  get address(): string {
    return this.current.address;
  }

  isOurs(): Promise<boolean> {
    return this.current.isOurs();
  }

  /** Tries each coordinator at most once. The request must be harmless to repeat. */
  async call<T>(schema: z.ZodType<T>, request: CoordinatorRequest): Promise<T> {
    const first = this.all.indexOf(this.current);
    let failure: unknown;
    for (const connection of [...this.all.slice(first), ...this.all.slice(0, first)]) {
      try {
        const answer = await connection.call(schema, { ...request, idempotent: true });
        if (this.isDown || failure) {
          this.logger.info('A coordinator answers again', { coordinator: connection.address });
          [this.current, this.isDown] = [connection, false];
        }
        return answer;
      } catch (error) {
        if (request.signal?.aborted || !isOutage(error)) throw error;
        failure = error;
      }
    }
    if (!this.isDown) this.logger.warn(`No coordinator answers. ${messageOf(failure)}`);
    this.isDown = true;
    throw failure;
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map((connection) => connection.close()));
  }
}
