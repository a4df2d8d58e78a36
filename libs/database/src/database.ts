import type { Settings } from '@quarterdeck/base';
import type { CompiledQuery, Kysely, Transaction } from 'kysely';

export type DatabaseKind = 'sqlite' | 'postgres';

/**
 * One step of a schema. Its place in the list is its version, so only ever append. `text` and `bigint`
 * columns behave alike on both engines: store times as numbers or ISO text, JSON as text, flags as 0 and 1.
 */
export interface Migration {
  name: string;
  up(db: Kysely<unknown>, kind: DatabaseKind): Promise<void>;
}

export interface DatabaseOptions {
  settings: Settings;
  /** Names the SQLite file, `<name>.db`, and the PostgreSQL schema, `quarterdeck_<name>`. */
  name: string;
  /** The setting that outranks DATABASE_URL, such as `TODO_DATABASE_URL`. */
  urlSetting: string;
  migrations: readonly Migration[];
}

/**
 * A listener must not throw. `undefined` means that notifications may have been missed, because the
 * connection was lost, the listener fell far behind or a payload was near 8 KB: read the state again.
 */
export type Listener = (payload: string | undefined) => void;

export interface Database<Schema> {
  readonly kind: DatabaseKind;
  /** Where the data is, without any password. */
  readonly description: string;
  /** For reads. It sees only what is committed. */
  readonly db: Kysely<Schema>;
  /**
   * One durable transaction. After a deadlock `work` runs again, so it must have no effect outside
   * `trx`, and it must not call `write` or use `db`. On SQLite writes take turns. On PostgreSQL they
   * overlap at READ COMMITTED, so lock a row with `forUpdate()` before deciding on its contents.
   * One that fails as unavailable may have been committed, so make it safe to repeat.
   */
  write<T>(work: (trx: Transaction<Schema>) => Promise<T>): Promise<T>;
  /**
   * Runs a statement whose result is not needed, in its order but without a round trip of its own.
   * If it fails, so does the transaction's next statement or its commit.
   */
  sendAhead(trx: Transaction<Schema>, query: CompiledQuery): Promise<void>;
  /** Tells the listeners of every process once `trx` commits, and those of this one before `write` returns. */
  notify(trx: Transaction<Schema>, channel: string, payload: string): Promise<void>;
  /** Returns the function that ends the listening. */
  listen(channel: string, listener: Listener): () => void;
  /** One cheap read, for a health check. It fails with the cause unless the database answers within 3 s. */
  ping(): Promise<void>;
  /** Waits for the writes under way. */
  close(): Promise<void>;
}
