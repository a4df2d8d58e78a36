import type { Driver } from 'kysely';
import pg from 'pg';
import { closedDatabase } from '../errors.js';
import { PostgresConnection } from './connection.js';
import { explainPostgres, type Place } from './errors.js';

const ignore = (): void => undefined;

export class PostgresDriver implements Driver {
  private readonly pool: pg.Pool;
  /** The names of the statements that each configured connection has prepared. */
  private readonly prepared = new WeakMap<pg.PoolClient, Map<string, string>>();

  constructor(
    config: pg.PoolConfig,
    private readonly sessionSetup: string,
    private readonly place: Place,
  ) {
    // Unheard, the error event of a connection that dies would end the process. Its query fails anyway.
    this.pool = new pg.Pool({ ...config, pipeline: true })
      .on('error', ignore)
      .on('connect', (client) => client.on('error', ignore));
  }

  async init(): Promise<void> {}

  async acquireConnection(): Promise<PostgresConnection> {
    if (this.pool.ending) throw closedDatabase();
    const client = await this.pool.connect().catch((error: unknown) => {
      throw explainPostgres(error, this.place);
    });
    const names = this.prepared.get(client) ?? new Map<string, string>();
    const connection = new PostgresConnection(client, names, this.place);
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

  destroy(): Promise<void> {
    return this.pool.end();
  }
}
