import { Deadline, withinTime } from '@quarterdeck/base';
import pg from 'pg';

/** @limit A query's wait without any answer from PostgreSQL. Then a new connection probes the server. */
const QUIET_MS = 2000;
/** @limit The wait for PostgreSQL to answer a probe. Then all waiting queries fail as `unavailable`. */
const PROBE_LIMIT_MS = 4000;

/**
 * Tells a slow query from a server that is suspended or cut off, whose connections stay open and silent.
 * A short limit on every query could not: a wait for a lock or a migration may rightly take long.
 */
export class Watchdog {
  private recentAnswer = Deadline.in(0);
  private probing: Promise<boolean> | undefined;

  constructor(private readonly config: pg.ClientConfig) {}

  /** Settles as the work does. If the server falls silent first, it calls `abandon` and rejects. */
  watch<T>(work: Promise<T>, abandon: () => void): Promise<T> {
    return new Promise((resolve, reject) => {
      let isWaiting = true;
      const stop = (): void => {
        isWaiting = false;
        clearInterval(timer);
      };
      const check = async (): Promise<void> => {
        if ((await this.isAnswering()) || !isWaiting) return;
        stop();
        reject(new Error('it does not answer, so it may be suspended or cut off'));
        abandon();
      };
      const timer = setInterval(() => void check(), QUIET_MS).unref();
      const succeed = (result: T): void => {
        this.recentAnswer = Deadline.in(QUIET_MS / 2);
        resolve(result);
      };
      void work.then(succeed, reject).finally(stop);
    });
  }

  private async isAnswering(): Promise<boolean> {
    if (!this.recentAnswer.hasPassed) return true;
    return (this.probing ??= this.probe().finally(() => (this.probing = undefined)));
  }

  /** A refusal, such as "too many connections", is an answer too. So is one to other work meanwhile. */
  private async probe(): Promise<boolean> {
    const earlier = this.recentAnswer;
    const client = new pg.Client(this.config).on('error', () => undefined);
    const answered = await withinTime({ ms: PROBE_LIMIT_MS }, () =>
      client.connect().then(
        () => client.query('select 1').then(() => true),
        (error: unknown) => error instanceof pg.DatabaseError,
      ),
    ).catch(() => false);
    if (answered) this.recentAnswer = Deadline.in(QUIET_MS / 2);
    client.connection.stream.destroy();
    return this.recentAnswer !== earlier;
  }
}
