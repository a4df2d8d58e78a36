import type { CompiledQuery, DatabaseConnection, Driver, QueryResult } from 'kysely';
import pg from 'pg';
import { closedDatabase } from '../errors.js';
import { explainPostgres, isRefusal, type Place } from './errors.js';

const ignore = (): void => undefined;

/** PostgreSQL's text cannot hold NUL, and one in a program's output must not make a result unstorable. */
const storable = (value: unknown): unknown =>
  typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value;

class PostgresConnection implements DatabaseConnection {
  private isBroken = false;
  private heldBack: string[] = [];

  constructor(
    private readonly client: pg.PoolClient,
    private readonly place: Place,
  ) {}

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    // NOTIFY acts only at the commit, so it travels with it and costs no round trip.
    if (sql.startsWith('notify ')) {
      this.heldBack.push(sql);
      return { rows: [] };
    }
    const { command, rowCount, rows } = await this.send(sql, parameters.map(storable));
    const isChange = command === 'INSERT' || command === 'UPDATE' || command === 'DELETE';
    return { rows: rows as Row[], ...(isChange && { numAffectedRows: BigInt(rowCount ?? 0) }) };
  }

  streamQuery(): never {
    throw new Error('Streaming is not supported: read in pages.');
  }

  async commit(): Promise<void> {
    const { command } = await this.send([...this.heldBack, 'commit'].join(';'));
    // PostgreSQL answers so, and with no error, when a failed statement was caught and ignored.
    if (command === 'ROLLBACK') throw new Error('The transaction has ended after an earlier error.');
  }

  async send(text: string, values?: unknown[]): Promise<pg.QueryResult> {
    try {
      return await this.client.query(text, values);
    } catch (error) {
      this.isBroken ||= !isRefusal(error);
      throw explainPostgres(error, this.place);
    }
  }

  /** A broken connection is closed instead, which undoes its transaction too. */
  async rollback(): Promise<void> {
    if (!this.isBroken) await this.send('rollback').catch(() => (this.isBroken = true));
  }

  release(): void {
    this.client.release(this.isBroken);
  }
}

export class PostgresDriver implements Driver {
  private readonly pool: pg.Pool;
  private readonly configured = new WeakSet<pg.PoolClient>();

  constructor(
    config: pg.PoolConfig,
    private readonly sessionSetup: string,
    private readonly place: Place,
  ) {
    // Unheard, the error event of a connection that dies would end the process. Its query fails anyway.
    this.pool = new pg.Pool(config).on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  async init(): Promise<void> {}

  async acquireConnection(): Promise<PostgresConnection> {
    if (this.pool.ending) throw closedDatabase();
    const client = await this.pool.connect().catch((error: unknown) => {
      throw explainPostgres(error, this.place);
    });
    const connection = new PostgresConnection(client, this.place);
    if (!this.configured.has(client)) {
      await connection.send(this.sessionSetup).catch((error: unknown) => {
        client.release(true);
        throw error;
      });
      this.configured.add(client);
    }
    return connection;
  }

  async beginTransaction(connection: PostgresConnection): Promise<void> {
    await connection.send('begin isolation level read committed');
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
