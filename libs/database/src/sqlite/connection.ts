import fs from 'node:fs';
import { Deadline, withRetries } from '@quarterdeck/base';
import type Sqlite from 'better-sqlite3';
import type { QueryResult } from 'kysely';
import { closedDatabase } from '../errors.js';
import { explainSqlite, isBusy, movedFile } from './errors.js';
import { createPrivately, loadSqlite } from './native.js';

/** @limit The wait for another program's write lock on a SQLite file. Then the change fails as `unavailable`. */
const BUSY_LIMIT_MS = 15_000;
const KEPT_STATEMENTS = 256;

const inodeOf = (file: string): bigint | undefined =>
  fs.statSync(file, { bigint: true, throwIfNoEntry: false })?.ino;

/** A native connection that keeps its prepared statements, and waits for locks without blocking the process. */
export class SqliteConnection {
  private readonly statements = new Map<string, Sqlite.Statement>();
  private lastSuccessAt = 0;

  private constructor(
    private readonly native: Sqlite.Database,
    private readonly file: string,
    private readonly inode = inodeOf(file),
  ) {}

  static async open(file: string): Promise<SqliteConnection> {
    const Connection = await loadSqlite();
    let native: Sqlite.Database | undefined;
    try {
      createPrivately(file);
      native = new Connection(file, { timeout: 0 });
      const connection = new SqliteConnection(native, file);
      // `fullfsync` matters on macOS, whose plain fsync leaves the data in the disk's cache.
      for (const pragma of [
        'journal_mode = wal',
        'synchronous = full',
        'fullfsync = on',
        'foreign_keys = on',
      ]) {
        await connection.run(`pragma ${pragma}`);
      }
      return connection;
    } catch (error) {
      native?.close();
      throw explainSqlite(error, file);
    }
  }

  get inTransaction(): boolean {
    return this.native.inTransaction;
  }

  /** SQLite goes on committing to a file that was moved or deleted, and those commits are lost. */
  checkInPlace(): void {
    let inode: bigint | undefined;
    try {
      inode = inodeOf(this.file);
    } catch (error) {
      throw explainSqlite(error, this.file);
    }
    if (inode !== this.inode) throw movedFile(this.file);
  }

  onlyReads(sql: string): Promise<boolean> {
    return this.retryWhileLocked(() => this.prepare(sql).readonly);
  }

  /** `askedAt` is when it began to wait in the queue of writes, by `performance.now`. */
  run<Row>(sql: string, parameters: readonly unknown[] = [], askedAt?: number): Promise<QueryResult<Row>> {
    return this.retryWhileLocked(() => {
      const statement = this.prepare(sql);
      if (!statement.reader) return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
      return { rows: statement.all(parameters) as Row[] };
    }, askedAt);
  }

  close(): void {
    this.native.close();
  }

  private prepare(sql: string): Sqlite.Statement {
    const statement = this.statements.get(sql) ?? this.native.prepare(sql);
    // A Map keeps the order of insertion, so its first key is the least recently used.
    this.statements.delete(sql);
    this.statements.set(sql, statement);
    if (this.statements.size > KEPT_STATEMENTS)
      this.statements.delete(this.statements.keys().next().value ?? '');
    return statement;
  }

  private async retryWhileLocked<T>(execute: () => T, askedAt = performance.now()): Promise<T> {
    const attempt = (): Promise<T> => {
      if (!this.native.open) throw closedDatabase();
      const result = execute();
      this.lastSuccessAt = performance.now();
      return Promise.resolve(result);
    };
    // Time in the queue counts, except behind writes that got through.
    const waitedMs = performance.now() - Math.max(askedAt, this.lastSuccessAt);
    const deadline = Deadline.in(BUSY_LIMIT_MS - waitedMs);
    try {
      return await withRetries(attempt, { initialDelayMs: 4, deadline, retryError: isBusy });
    } catch (error) {
      throw explainSqlite(error, this.file);
    }
  }
}
