import { type AppError, isAppError, type Settings } from '@quarterdeck/base';
import { type Database, openDatabase } from '@quarterdeck/database';
import {
  type Compilable,
  type Kysely,
  type RawBuilder,
  sql,
  type Transaction as KyselyTransaction,
} from 'kysely';
import { DATABASE_URL_SETTING } from '../settings.js';
import { type Change, ChangeFeed } from './changes.js';
import { fromJson } from './documents.js';
import { migrations } from './migrations.js';
import type { Schema } from './schema.js';

const CHANNEL = 'orchestrator_changes';
// PostgreSQL takes 8,000 bytes in a notification, and a change stays under 1,500.
const CHANGES_PER_NOTIFICATION = 5;

/**
 * One write transaction, with the changes that it announces when it commits.
 *
 * Whatever changes a session or its runs first locks the session's whole tree, so a parent and its
 * children never act at once and there is no order among them to get wrong. Only a claim goes
 * without: it locks its runner's row, then takes a pending run that nobody has locked. On SQLite,
 * where writers take turns, locks cost nothing.
 */
export class Transaction {
  readonly now = Date.now();
  readonly changes: Change[] = [];

  constructor(
    readonly db: KyselyTransaction<Schema>,
    private readonly database: Database<Schema>,
  ) {}

  private get isPostgres(): boolean {
    return this.database.kind === 'postgres';
  }

  /** Holds a name until the end of the transaction. A tree goes by its `root_id`. */
  async lock(name: string | RawBuilder<unknown>): Promise<void> {
    if (!this.isPostgres) return;
    const lock = sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`;
    await this.database.sendAhead(this.db, lock.compile(this.db));
  }

  lockTreeOfSession(sessionId: string): Promise<void> {
    return this.lock(sql`(select root_id from sessions where session_id = ${sessionId})`);
  }

  lockTreeOfRun(runId: string): Promise<void> {
    return this.lock(sql`(select root_id from runs where run_id = ${runId})`);
  }

  lockTreeOfRequest(requestId: string): Promise<void> {
    return this.lock(sql`(select root_id from requests where request_id = ${requestId})`);
  }

  /** A row-locking clause for `modifyEnd`. */
  rowLock(clause: 'for update' | 'for update skip locked'): RawBuilder<unknown> {
    return sql.raw(this.isPostgres ? clause : '');
  }

  /**
   * A query that gives these pairs in order, as the columns `first` and `second`. Its text is the same for
   * any number of them, so it is prepared once.
   */
  pairs(pairs: [string, string][]): RawBuilder<unknown> {
    if (!this.isPostgres) {
      return sql`select value ->> 0 as first, value ->> 1 as second from json_each(${JSON.stringify(pairs)}) order by key`;
    }
    // PostgreSQL cannot store NUL, and the driver replaces it only in single values.
    const column = (index: 0 | 1): string[] => pairs.map((pair) => pair[index].replaceAll('\0', '\ufffd'));
    return sql`select first, second from unnest(${column(0)}::text[], ${column(1)}::text[])
      with ordinality as pairs (first, second, position) order by position`;
  }

  /** Writes whose results are not needed. PostgreSQL gets them with the next read, or with the commit. */
  async writeTogether(...writes: (Compilable | false)[]): Promise<void> {
    for (const write of writes) if (write) await this.database.sendAhead(this.db, write.compile());
  }

  announce(...changes: Change[]): void {
    this.changes.push(...changes);
  }

  announceWork(demands: string): void {
    this.announce({ kind: 'work', demands: demands.length <= 300 ? demands : undefined });
  }
}

export class Store {
  readonly feed = new ChangeFeed();
  /** Why the latest write failed, if someone must repair that. Each sweep writes, so this stays current. */
  writeFault: AppError | undefined;
  private readonly stopListening: () => void;

  private constructor(private readonly database: Database<Schema>) {
    this.stopListening = database.listen(CHANNEL, (payload) =>
      this.feed.publish(payload === undefined ? [{ kind: 'unknown' }] : fromJson<Change[]>(payload)),
    );
  }

  static async open(settings: Settings): Promise<Store> {
    const urlSetting = DATABASE_URL_SETTING;
    return new Store(await openDatabase<Schema>({ settings, name: 'orchestrator', urlSetting, migrations }));
  }

  /** Only for reads. Changes go through `transaction`. */
  get db(): Kysely<Schema> {
    return this.database.db;
  }

  get description(): string {
    return this.database.description;
  }

  /** The work may be run again after a deadlock, so it must have no effect outside the transaction. */
  async transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    try {
      const result = await this.commit(work);
      this.writeFault = undefined;
      return result;
    } catch (error) {
      if (isAppError(error) && error.reason === 'database_unwritable') this.writeFault = error;
      throw error;
    }
  }

  private commit<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.database.write(async (db) => {
      const tx = new Transaction(db, this.database);
      const result = await work(tx);
      while (tx.changes.length > 0) {
        await this.database.notify(
          db,
          CHANNEL,
          JSON.stringify(tx.changes.splice(0, CHANGES_PER_NOTIFICATION)),
        );
      }
      return result;
    });
  }

  /** Fails with the cause unless the database answers and takes writes. */
  async ping(): Promise<void> {
    await this.database.ping();
    if (this.writeFault) throw this.writeFault;
  }

  async close(): Promise<void> {
    this.stopListening();
    await this.database.close();
  }
}
