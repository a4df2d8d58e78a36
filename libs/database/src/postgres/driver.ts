import { waitAtMost } from '@quarterdeck/base';
import type { Driver } from 'kysely';
import pg from 'pg';
import { closedDatabase } from '../errors.js';
import { PostgresConnection } from './connection.js';
import { explainPostgres, type ServerName } from './errors.js';
import type { Sockets } from './sockets.js';
import { Watchdog } from './watchdog.js';

const CLOSE_LIMIT_MS = 1000;

const ignore = (): void => undefined;

export class PostgresDriver implements Driver {
  private readonly pool: pg.Pool;
  private readonly watchdog: Watchdog;
  /** The names of the statements that each configured connection has prepared. */
  private readonly prepared = new WeakMap<pg.PoolClient, Map<string, string>>();

  constructor(
    config: pg.PoolConfig,
    private readonly sessionSetup: string,
    private readonly server: ServerName,
    private readonly sockets: Sockets,
  ) {
    this.watchdog = new Watchdog(config);
    // Without a listener, the error event of a connection that dies would end the process. Its query fails anyway.
    this.pool = new pg.Pool({ ...config, pipeline: true })
      .on('error', ignore)
      .on('connect', (client) => client.on('error', ignore));
  }

  async init(): Promise<void> {}

  async acquireConnection(): Promise<PostgresConnection> {
    if (this.pool.ending) throw closedDatabase();
    const connecting = this.pool.connect();
    const releaseIfLate = (): void => void connecting.then((late) => late.release(), ignore);
    const client = await this.watchdog.watch(connecting, releaseIfLate).catch((error: unknown) => {
      throw explainPostgres(error, this.server);
    });
    const names = this.prepared.get(client) ?? new Map<string, string>();
    const connection = new PostgresConnection(client, names, this.server, this.watchdog);
    if (!this.prepared.has(client)) {
      await connection.send(this.sessionSetup).catch((error: unknown) => {
        client.release(true);
        throw error;
      });
      this.prepared.set(client, names);
    }
    return connection;
  }

  beginTransaction(connection: PostgresConnection): Promise<void> {
    return Promise.resolve(connection.sendAhead('begin isolation level read committed'));
  }

  commitTransaction(connection: PostgresConnection): Promise<void> {
    return connection.commit();
  }

  rollbackTransaction(connection: PostgresConnection): Promise<void> {
    return connection.rollback();
  }

  releaseConnection(connection: PostgresConnection): Promise<void> {
    return Promise.resolve(connection.release());
  }

  async destroy(): Promise<void> {
    await waitAtMost(this.pool.end(), CLOSE_LIMIT_MS);
    this.sockets.destroyAll();
  }
}
