import type { DatabaseConnection, QueryResult } from 'kysely';
import type pg from 'pg';
import type { Statement } from '../engine.js';
import { explainPostgres, isStatementError, type ServerName } from './errors.js';
import type { Watchdog } from './watchdog.js';

const MAX_PREPARED = 256;
/** A prepared statement whose table has gained a column since. */
const STALE_PLAN = '0A000';

/** PostgreSQL's text cannot hold NUL, and one in a program's output must not make a result unstorable. */
const storable = (value: unknown): unknown =>
  typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value;

/** One loan of a pipelining client from the pool. */
export class PostgresConnection implements DatabaseConnection {
  private isBroken = false;
  private readonly heldBack: string[] = [];
  /** Settles with the first failure of a statement that was sent ahead. */
  private ahead: Promise<unknown> | undefined;

  constructor(
    private readonly client: pg.PoolClient,
    private readonly prepared: Map<string, string>,
    private readonly server: ServerName,
    private readonly watchdog: Watchdog,
  ) {}

  async executeQuery<Row>({ sql, parameters, isUnread }: Statement): Promise<QueryResult<Row>> {
    const values = parameters.map(storable);
    // NOTIFY acts only at the commit, so it travels with it.
    if (sql.startsWith('notify ')) {
      this.heldBack.push(sql);
      return { rows: [] };
    }
    // An object can fail to be encoded, which the server never learns: it would commit the rest.
    if (isUnread && values.every((value) => value === null || typeof value !== 'object')) {
      this.sendAhead(sql, values);
      return { rows: [] };
    }
    const { command, rowCount, rows } = await this.send(sql, values);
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

  /** A broken connection is closed instead, which undoes its transaction too. */
  async rollback(): Promise<void> {
    if (!this.isBroken) await this.query('rollback').catch(() => (this.isBroken = true));
  }

  /** Only inside a transaction, where a failure makes the server refuse all that follows. */
  sendAhead(text: string, values?: unknown[]): void {
    // What is sent before the process next waits leaves in one packet.
    const { stream } = this.client.connection;
    stream.cork();
    process.nextTick(() => stream.uncork());
    this.ahead = this.send(text, values);
    this.ahead.catch(() => undefined);
  }

  async send(text: string, values?: unknown[]): Promise<pg.QueryResult> {
    const result = this.query(text, values);
    // An earlier failure is the cause of this one's, and is reported in its place.
    result.catch(() => undefined);
    await this.ahead;
    return result;
  }

  release(): void {
    this.client.release(this.isBroken);
  }

  private async query(text: string, values: unknown[] = []): Promise<pg.QueryResult> {
    // Parsing and planning cost more than running most of our statements.
    if (values.length > 0 && this.prepared.size < MAX_PREPARED && !this.prepared.has(text)) {
      this.prepared.set(text, `s${this.prepared.size}`);
    }
    try {
      const result = this.client.query({ text, values, name: this.prepared.get(text) });
      return await this.watchdog.watch(result, () => this.client.connection.stream.destroy());
    } catch (error) {
      this.isBroken ||= !isStatementError(error) || error.code === STALE_PLAN;
      throw explainPostgres(error, this.server);
    }
  }
}
