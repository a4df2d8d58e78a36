import type { CompiledQuery, Dialect, Kysely } from 'kysely';
import type { DatabaseKind } from './database.js';

export interface Statement extends CompiledQuery {
  /** Nobody reads its result, so a driver need not wait for it. */
  isUnread?: boolean;
}

export interface Notification {
  channel: string;
  payload: string | undefined;
}

/** Takes another process's notification, or `undefined` when any number may have been lost. */
export type Receiver = (notification: Notification | undefined) => void;

/** All that differs between SQLite and PostgreSQL. */
export interface Engine {
  kind: DatabaseKind;
  description: string;
  dialect: Dialect;
  /** First in the migrating transaction: shuts out other migrators and makes a place for the tables. */
  prepare(trx: Kysely<unknown>): Promise<void>;
  /** Last in a transaction: sends these to the other processes if it commits. */
  publish(trx: Kysely<unknown>, notifications: Notification[]): Promise<void>;
  /** Receives from now on, until the returned function is called. */
  subscribe(receive: Receiver): Promise<() => Promise<void>>;
  /** Whether the transaction that failed so is certainly undone and worth another try. */
  isDeadlock(error: unknown): boolean;
}
