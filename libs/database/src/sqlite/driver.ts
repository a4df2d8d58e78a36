import type { CompiledQuery, DatabaseConnection, Driver, QueryResult } from 'kysely';
import type { SqliteConnection } from './connection.js';

/** Writes queue for one connection. Reads use another, so they never wait and see only what is committed. */
export class SqliteDriver implements Driver {
  private queue = Promise.resolve();
  /** The owner of the open transaction, and the function that lets the next write begin. */
  private open: { owner: DatabaseConnection; releaseWriter: () => void } | undefined;

  constructor(
    private readonly reader: SqliteConnection,
    private readonly writer: SqliteConnection,
  ) {}

  async init(): Promise<void> {}

  acquireConnection(): Promise<DatabaseConnection> {
    const connection: DatabaseConnection = {
      executeQuery: (query) => this.execute(connection, query),
      streamQuery() {
        throw new Error('Streaming is not supported: read in pages.');
      },
    };
    return Promise.resolve(connection);
  }

  async beginTransaction(owner: DatabaseConnection): Promise<void> {
    const askedAt = performance.now();
    this.open = { owner, releaseWriter: await this.acquireWriter() };
    // A deferred transaction that reads first cannot wait for the lock: it fails.
    await this.writer.run('begin immediate', [], askedAt);
  }

  async commitTransaction(): Promise<void> {
    this.writer.checkInPlace();
    await this.writer.run('commit');
  }

  async rollbackTransaction(): Promise<void> {
    if (this.writer.inTransaction) await this.writer.run('rollback');
  }

  releaseConnection(connection: DatabaseConnection): Promise<void> {
    if (this.open?.owner === connection) {
      this.open.releaseWriter();
      this.open = undefined;
    }
    return Promise.resolve();
  }

  async destroy(): Promise<void> {
    const releaseWriter = await this.acquireWriter();
    this.reader.close();
    this.writer.close();
    releaseWriter();
  }

  private async execute<Row>(
    connection: DatabaseConnection,
    { sql, parameters }: CompiledQuery,
  ): Promise<QueryResult<Row>> {
    if (this.open?.owner === connection) {
      // On a full disk SQLite rolls back by itself, and the next statement would commit alone.
      if (!this.writer.inTransaction) throw new Error('The transaction has ended after an earlier error.');
      return this.writer.run(sql, parameters);
    }
    if (await this.reader.onlyReads(sql)) return this.reader.run(sql, parameters);
    const askedAt = performance.now();
    const releaseWriter = await this.acquireWriter();
    try {
      this.writer.checkInPlace();
      return await this.writer.run<Row>(sql, parameters, askedAt);
    } finally {
      releaseWriter();
    }
  }

  private acquireWriter(): Promise<() => void> {
    return new Promise((begin) => {
      this.queue = this.queue.then(() => new Promise<void>(begin));
    });
  }
}
